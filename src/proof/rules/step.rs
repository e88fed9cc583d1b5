//! The list of all rules.
//!
//! Each witness derives serde's two traits. A field with rug's numbers or faer's matrices takes
//! `#[serde(with = "as_written")]`, from `problem::plain`.

use super::fact::{Rule, require};
use super::{Fact, FigureMethod, Refusal};
use crate::approx::Budget;
use crate::problem::Problem;

macro_rules! steps {
    ($($rule:ident,)*) => {
        /// One application of a rule: its witness, as plain data.
        ///
        /// Certificates hold it, so the names of the rules and of their fields must never change.
        #[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
        pub enum Step {$(
            #[doc = concat!("See [`", stringify!($rule), "`](super::", stringify!($rule), ").")]
            $rule(super::$rule),
        )*}

        impl Step {
            /// The rule's name in a certificate.
            pub fn name(&self) -> &'static str {
                match self {$(Step::$rule(_) => stringify!($rule),)*}
            }

            pub(super) fn rule(&self) -> &dyn Rule {
                match self {$(Step::$rule(witness) => witness,)*}
            }
        }

        $(impl From<super::$rule> for Step {
            fn from(witness: super::$rule) -> Step {
                Step::$rule(witness)
            }
        })*
    };
}

steps! {
    Alternation,
    Averaging,
    ChebyshevPieces,
    ClosedForm,
    Commutator,
    Comparison,
    ConditionedTail,
    DesignCover,
    DisjointBumps,
    Domination,
    EigenvalueTail,
    EmptyCells,
    FigureBound,
    FlatFunction,
    Gaps,
    GaussPieces,
    GeneralCover,
    GeneralPoint,
    GeneralTail,
    GeneralTiles,
    GreedyNeurons,
    Hankel,
    HiddenBumps,
    HiddenDirections,
    Holes,
    Inclusion,
    Inversion,
    KnownAlternation,
    KnownError,
    KnownLobes,
    LatticeCover,
    Lobes,
    LocalCover,
    Marching,
    NoiseFloor,
    NoisyGrid,
    NoisyOperator,
    NoisySpectrum,
    OperatorDesign,
    OperatorWidth,
    Order,
    Oscillation,
    Pairs,
    ProductTail,
    Rank,
    Rate,
    RidgeNetwork,
    ScatteredCover,
    SharpRate,
    Shells,
    Shortening,
    SignPatterns,
    SparseGrid,
    Star,
    SpectralDensity,
    SpectralTail,
    Subdomain,
    SubspaceCover,
    SumRule,
    TensorGrid,
    Tent,
    Tiling,
    Transfer,
    Trivial,
    TwoGrids,
    TwoPoint,
    TwoStages,
    Undetermined,
    Whitening,
    WorstPoint,
}

impl Step {
    /// Whether the rule is proved for any part of a box, and checks its own points against the constraints.
    fn holds_on_regions(&self) -> bool {
        use FigureMethod::{Boxes, Cells, Corners, Point, Radius};
        match self {
            Step::FigureBound(figure) => {
                matches!(figure.method, Boxes(_) | Cells { .. } | Corners(_) | Point(_) | Radius)
            }
            Step::Averaging(_)
            | Step::ConditionedTail(_)
            | Step::DesignCover(_)
            | Step::Domination(_)
            | Step::EigenvalueTail(_)
            | Step::GeneralCover(_)
            | Step::GeneralPoint(_)
            | Step::GeneralTail(_)
            | Step::GreedyNeurons(_)
            | Step::HiddenBumps(_)
            | Step::HiddenDirections(_)
            | Step::Inclusion(_)
            | Step::Inversion(_)
            | Step::KnownAlternation(_)
            | Step::KnownError(_)
            | Step::LocalCover(_)
            | Step::NoiseFloor(_)
            | Step::Order(_)
            | Step::RidgeNetwork(_)
            | Step::ScatteredCover(_)
            | Step::Shortening(_)
            | Step::SpectralTail(_)
            | Step::Subdomain(_)
            | Step::SubspaceCover(_)
            | Step::Transfer(_)
            | Step::Trivial(_)
            | Step::TwoPoint(_)
            | Step::TwoStages(_)
            | Step::Undetermined(_)
            | Step::Whitening(_)
            | Step::WorstPoint(_) => true,
            _ => false,
        }
    }

    /// Refuses a problem or a premise with constraints, a trend or categories, unless the rule is proved for those.
    /// Every fact passes here, so a rule that is not listed never meets one.
    pub(super) fn admit(&self, problem: &Problem, premises: &[Fact]) -> Result<(), Refusal> {
        let mut origins = premises.iter().map(Fact::problem);
        let are_boxes = origins.clone().chain([problem]).all(|own| own.domain().is_box());
        require(are_boxes || self.holds_on_regions(), "a domain that is a box")?;
        match self {
            Step::FigureBound(_) | Step::Inclusion(_) => Ok(()),
            Step::ClosedForm(_)
            | Step::Gaps(_)
            | Step::GeneralCover(_)
            | Step::GeneralPoint(_)
            | Step::GeneralTail(_)
            | Step::GeneralTiles(_)
            | Step::Inversion(_)
            | Step::Order(_)
            | Step::Rate(_)
            | Step::SharpRate(_)
            | Step::Shortening(_)
            | Step::Subdomain(_)
            | Step::Transfer(_)
            | Step::Trivial(_)
            | Step::TwoStages(_)
            | Step::Undetermined(_) => {
                require(origins.all(|origin| origin.trend() == problem.trend()), "the same trend")
            }
            _ => require(
                problem.is_plain() && origins.all(Problem::is_plain),
                "a problem with no trend and no categories",
            ),
        }
    }

    /// The same step with at least `least` bits, if it is a cover or a worst point in the sup norm.
    /// Other steps stay as they are.
    pub fn with_least_bits(mut self, least: u32) -> Step {
        let bits = match &mut self {
            // Only binary64 takes the steps that improve the weights for bounded noise.
            Step::DesignCover(cover) if cover.smoothing.steps == 0 => &mut cover.bits,
            Step::LocalCover(cover) => &mut cover.bits,
            Step::SubspaceCover(subspace) => &mut subspace.cover.bits,
            Step::WorstPoint(point) if point.smoothing.steps == 0 => &mut point.bits,
            _ => return self,
        };
        *bits = least.max(*bits);
        self
    }

    /// Whether the two differ at most in the end that they prove, of a rule that has [both](Step::ends).
    pub(crate) fn shares_work_with(&self, other: &Step) -> bool {
        match (self, other) {
            (Step::OperatorWidth(a), Step::OperatorWidth(b)) => {
                (&a.count, a.mesh) == (&b.count, b.mesh)
            }
            (Step::OperatorDesign(a), Step::OperatorDesign(b)) => {
                (&a.design, a.mesh) == (&b.design, b.mesh)
            }
            _ => false,
        }
    }

    /// The ends that one piece of work proves, for the rules in which it can prove both.
    pub(crate) fn ends(&self, problem: &Problem, budget: &Budget) -> Vec<Fact> {
        match self {
            Step::OperatorWidth(width) => width.bracket(problem, budget).unwrap_or_default(),
            Step::OperatorDesign(design) => design.bracket(problem, budget).unwrap_or_default(),
            _ => Vec::new(),
        }
    }
}
