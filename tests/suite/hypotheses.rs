//! Every rule refuses what its theorem does not cover. Each case is a stored step with one thing wrong.

use std::collections::BTreeSet;

use crate::derivation::{Derivation, cases, stored_steps};
use crate::stored::rule_names;

/// Statements to put in a problem, one at a time.
type Edits = &'static [&'static str];

const SUP: Edits = &["norm sup"];
const L2: Edits = &["norm L2"];
const MEAN_SQUARE: Edits = &["norm L2", "norm rms"];
const ANY_NORM: Edits = &["norm sup", "norm L2", "norm rms"];

const EXACT: Edits = &["no noise"];
const BOUNDED: Edits = &["noise 0.01"];
const EUCLIDEAN: Edits = &["noise 0.01 l2"];
const GAUSSIAN: Edits = &["noise 0.01 sd"];
const COVARIANCE: Edits = &["noise 0.01 l2 covariance = [1, 2, 3]"];
const ANY_NOISE: &[Edits] = &[EXACT, BOUNDED, EUCLIDEAN, GAUSSIAN, COVARIANCE];

/// Rules, with the norms and the kinds of noise outside which their theorems say nothing.
const SCOPES: &[(&str, Edits, &[Edits])] = &[
    (
        "Alternation ConditionedTail DesignCover EigenvalueTail Holes KnownAlternation Marching \
         Oscillation ProductTail Rank ScatteredCover SpectralTail",
        SUP,
        ANY_NOISE,
    ),
    ("Commutator Comparison Hankel Pairs Shells SignPatterns SumRule", SUP, ANY_NOISE),
    ("TwoGrids", SUP, &[EXACT]),
    (
        "ChebyshevPieces GreedyNeurons LatticeCover LocalCover Star SubspaceCover TensorGrid",
        SUP,
        &[EXACT],
    ),
    ("HiddenBumps NoisySpectrum Tent", SUP, &[EUCLIDEAN]),
    ("GeneralCover GeneralTail", SUP, ANY_NOISE),
    ("GeneralPoint GeneralTiles", SUP, &[EXACT]),
    ("Inclusion Undetermined", ANY_NORM, ANY_NOISE),
    ("Subdomain", &["norm sup", "norm L2"], ANY_NOISE),
    ("RidgeNetwork", SUP, &[GAUSSIAN]),
    ("WorstPoint", SUP, &[EXACT, BOUNDED, EUCLIDEAN, COVARIANCE]),
    ("Lobes", L2, ANY_NOISE),
    ("GaussPieces", L2, &[EXACT]),
    ("KnownLobes OperatorWidth SpectralDensity", MEAN_SQUARE, ANY_NOISE),
    ("OperatorDesign", MEAN_SQUARE, &[EXACT]),
    ("NoisyOperator", MEAN_SQUARE, &[BOUNDED, EUCLIDEAN, GAUSSIAN, COVARIANCE]),
    ("Gaps SparseGrid", ANY_NORM, &[EXACT]),
    ("NoiseFloor", ANY_NORM, &[BOUNDED]),
    ("FlatFunction", ANY_NORM, &[BOUNDED, EUCLIDEAN]),
    ("Tiling", ANY_NORM, &[EXACT, BOUNDED, EUCLIDEAN, GAUSSIAN]),
    ("NoisyGrid", ANY_NORM, &[BOUNDED, EUCLIDEAN, GAUSSIAN]),
    ("Averaging HiddenDirections", ANY_NORM, &[EUCLIDEAN, GAUSSIAN]),
    ("TwoPoint", ANY_NORM, &[GAUSSIAN]),
    ("Whitening", ANY_NORM, &[COVARIANCE]),
    (
        "ClosedForm DisjointBumps Domination EmptyCells FigureBound Inversion KnownError Order Rate \
         SharpRate Shortening Transfer Trivial TwoStages",
        ANY_NORM,
        ANY_NOISE,
    ),
];

/// One stored step of each rule.
fn examples() -> Vec<Derivation> {
    let mut seen = BTreeSet::new();
    stored_steps().into_iter().filter(|step| seen.insert(step.rule.clone())).collect()
}

fn assert_refused(step: &Derivation, edit: &str) {
    let mut edited = step.clone();
    edited.edit(edit);
    let outcome = edited.derive();
    assert!(outcome.is_err(), "{}: {edit} gives {outcome:?}", step.name);
}

#[test]
fn every_rule_refuses_the_norms_and_the_noise_outside_its_scope() {
    let listed = SCOPES.iter().flat_map(|scope| scope.0.split(' ')).map(str::to_owned);
    assert_eq!(listed.collect::<BTreeSet<_>>(), rule_names());
    for step in examples() {
        let scope = SCOPES.iter().find(|scope| scope.0.split(' ').any(|rule| rule == step.rule));
        let (_, norms, noises) = scope.unwrap();
        let allowed = [norms.to_vec(), noises.concat()].concat();
        for edit in [ANY_NORM.to_vec(), ANY_NOISE.concat()].concat() {
            if !allowed.contains(&edit) {
                assert_refused(&step, edit);
            }
        }
    }
}

#[test]
fn every_rule_refuses_premises_that_are_missing_or_about_another_problem() {
    for step in examples() {
        for index in 0..step.premises.len() {
            let mut fewer = step.clone();
            let fact = fewer.premises.remove(index).derive().unwrap();
            assert!(fewer.derive().is_err(), "{} without premise {index}", step.name);

            // The trivial bound is never refused, so it can stand for the premise in any problem.
            let trivial = serde_json::json!({ "quantity": fact.quantity(), "side": fact.side() });
            let mut step = step.clone();
            step.edit(&format!("premise {index}: step = {{\"Trivial\": {trivial}}}"));
            let domain = format!("domain [0, 1/2]^{}", step.problem.dimension());
            let centre =
                if fact.problem().trend().is_some() { "trend quadratic" } else { "mean 1" };
            for edit in ["kernel imq", centre, &domain] {
                assert_refused(&step, &format!("premise {index}: {edit}"));
            }
        }
    }
}

#[test]
fn only_the_rules_that_are_proved_for_a_trend_take_one() {
    const PROVED: &str = "FigureBound Inclusion Inversion Order Rate SharpRate Shortening Transfer Trivial \
        TwoStages Undetermined";
    for step in examples()
        .into_iter()
        .filter(|step| step.problem.is_plain() && step.problem.mean().is_zero())
    {
        if !PROVED.contains(&step.rule) && !step.rule.starts_with("General") {
            assert_refused(&step, "trend linear");
        }
    }
}

#[test]
fn only_the_rules_that_are_proved_for_a_region_take_one() {
    let page = include_str!("../../docs/rules/regions.md");
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `")?.split('|').next());
    let proved: Vec<&str> = rows.flat_map(|names| names.split('`').step_by(2)).collect();
    for mut step in examples().into_iter().filter(|step| step.rule != "FigureBound") {
        let domain = step.problem.domain().clone();
        let mut axes = domain.axes().iter().zip(domain.variables());
        let (axis, name) = axes.find(|(axis, _)| axis.categories().is_none()).unwrap();
        step.edit(&format!("where {name} <= {} - ({})/1e7", axis.upper(), axis.side()));
        let is_barred = step.derive().is_err_and(|refusal| refusal.0 == "a domain that is a box");
        assert_eq!(is_barred, !proved.contains(&&*step.rule), "{}", step.name);
    }
}

#[test]
fn each_broken_hypothesis_is_refused_by_name() {
    let wrong = |(case, hypothesis): (Derivation, String)| match case.derive() {
        Err(refusal) if refusal.0 == hypothesis => None,
        outcome => Some(format!("{} gives {outcome:?}", case.name)),
    };
    let wrong: Vec<_> = cases("hypotheses.txt").into_iter().filter_map(wrong).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
