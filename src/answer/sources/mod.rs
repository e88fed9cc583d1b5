//! The sources of numerical facts. Each is one small file, and one line of [`SOURCES`].
//!
//! A source is offered every [`Request`](super::solver::Request), and returns no facts where it has nothing to say. It
//! depends on the request alone, so that results do not depend on the threads. The engine does the rest:
//!
//! - A fact may be about any quantity that [`Order`](crate::rules::Order) carries to the one asked
//!   for, such as the error of a design with fewer points, and about any problem that
//!   [`Transfer`](crate::rules::Transfer) carries over. Other facts are kept for later queries.
//! - The norm is sup or L2, never rms unless the domain is a region. There is no symbol. There is no noise unless it counts.
//!   An error with no samples or no neurons is asked for as `width(0)`. A count may be huge.
//! - Lower bounds on the width serve e2, those without noise serve with noise, and e(n, k) comes from
//!   e1 and e2. Where no costly source gives an upper bound, that on e2 serves e1 and the width, and
//!   that in the sup norm serves L2.
//! - Counts are found by a search over errors, with a goal. They are offered to the sources first,
//!   for what no search finds, such as a noise floor.

mod domination;
mod general;
mod given;
mod known;
mod lattice;
mod mean_square;
mod neurons;
mod noise;
mod product;
mod rate;
mod reach;
mod region;
mod scattered;
mod sharper;
mod spectral_tail;
mod sup_norm;

use super::solver::{Cost, Source};

/// The sources for a problem on a region: first where it is plain, and then with a trend or with categories.
pub(super) const REGION_SOURCES: [&[(Cost, Source)]; 2] = [
    &[
        (Cost::Cheap, spectral_tail::find),
        (Cost::Cheap, region::boxes),
        (Cost::Cheap, region::hidden),
        (Cost::Cheap, neurons::greedy),
        (Cost::Cheap, noise::floor),
        (Cost::Cheap, noise::by_euclidean_noise),
        (Cost::Cheap, noise::hidden_directions),
        (Cost::Cheap, noise::network),
        (Cost::Costly, known::error),
        (Cost::Costly, known::count),
        (Cost::Costly, given::lower),
        (Cost::Costly, noise::floor),
        (Cost::Costly, noise::by_euclidean_noise),
        (Cost::Costly, noise::hidden_directions),
        (Cost::Costly, noise::hidden_functions),
        (Cost::Costly, noise::design),
        (Cost::Costly, noise::network),
        (Cost::Costly, neurons::greedy),
        (Cost::Costly, region::grid),
        (Cost::Costly, sharper::subspace),
        (Cost::Costly, scattered::design),
        (Cost::Costly, sup_norm::design),
        (Cost::Costly, sup_norm::eigenvalue_tail),
        (Cost::Costly, domination::by_matern),
        (Cost::Costly, region::boxes),
    ],
    &[
        (Cost::Cheap, general::undetermined),
        (Cost::Cheap, general::included),
        (Cost::Cheap, region::boxes),
        (Cost::Costly, general::sup_norm),
        (Cost::Costly, general::included),
    ],
];

/// The sources for a problem with a trend or with categories.
pub(super) const GENERAL_SOURCES: &[(Cost, Source)] = &[
    (Cost::Cheap, general::undetermined),
    (Cost::Cheap, given::gaps),
    (Cost::Cheap, general::included),
    (Cost::Cheap, rate::on_interval),
    (Cost::Costly, general::sup_norm),
    (Cost::Costly, general::included),
];

/// Every source for the others. Within one cost they run in this order, until the goal is met or the bracket closed.
pub(super) const SOURCES: &[(Cost, Source)] = &[
    (Cost::Cheap, spectral_tail::find),
    (Cost::Cheap, spectral_tail::bumps),
    (Cost::Cheap, neurons::formulas),
    (Cost::Cheap, neurons::greedy),
    (Cost::Cheap, given::gaps),
    (Cost::Cheap, noise::floor),
    (Cost::Cheap, noise::by_euclidean_noise),
    (Cost::Cheap, noise::bump),
    (Cost::Cheap, noise::hidden_directions),
    (Cost::Cheap, noise::grid),
    (Cost::Cheap, noise::network),
    (Cost::Costly, known::error),
    (Cost::Costly, known::count),
    (Cost::Costly, given::lower),
    (Cost::Costly, noise::floor),
    (Cost::Costly, noise::by_euclidean_noise),
    (Cost::Costly, noise::hidden_directions),
    (Cost::Costly, noise::hidden_functions),
    (Cost::Costly, noise::design),
    (Cost::Costly, noise::network),
    (Cost::Costly, neurons::greedy_or_pairs),
    (Cost::Costly, neurons::shapes),
    (Cost::Cheap, lattice::pieces),
    (Cost::Costly, product::two_grids),
    (Cost::Costly, product::grid),
    (Cost::Costly, product::star),
    (Cost::Costly, product::tail),
    (Cost::Costly, lattice::find),
    (Cost::Cheap, mean_square::spectral_density),
    (Cost::Costly, mean_square::operator),
    (Cost::Costly, mean_square::tiles),
    (Cost::Cheap, rate::find),
    (Cost::Cheap, sharper::holes),
    (Cost::Costly, sharper::march),
    (Cost::Costly, sharper::subspace),
    (Cost::Costly, scattered::design),
    (Cost::Costly, sup_norm::design),
    (Cost::Costly, sup_norm::eigenvalue_tail),
    (Cost::Costly, sharper::polynomial),
    (Cost::Costly, sharper::eigenvalues),
    (Cost::Costly, sharper::spectrum),
    (Cost::Costly, domination::by_matern),
    (Cost::Costly, domination::by_gaussian),
];
