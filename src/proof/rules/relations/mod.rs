//! How errors and counts bound each other, for every kernel and norm.

mod domination;
mod inversion;
mod order;
mod peak;
mod shortening;
mod subdomain;
mod transfer;
mod trivial;
mod two_stages;

pub use domination::Domination;
pub use inversion::Inversion;
pub(crate) use order::Means;
pub use order::Order;
pub use shortening::Shortening;
pub use subdomain::Subdomain;
pub use transfer::Transfer;
pub(super) use transfer::norm_factor;
pub use trivial::Trivial;
pub use two_stages::TwoStages;
