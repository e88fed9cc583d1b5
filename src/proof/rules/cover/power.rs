//! The rule for cells that bounds a power function, of one design or of a stencil for each block.

use faer::Mat;

use super::{Cell, CellBound, CellRule, Chords, FixedWeights};
use crate::kernel::UnitKernel;
use crate::problem::{Position, Region};
use crate::rules::PowerFunction;

/// Upper bounds on the power function of a design.
pub trait Powers {
    /// At each row.
    fn at(&self, points: Mat<f64>) -> Vec<f64>;

    /// On each cell, with the largest value at their middles.
    fn on_cells(&self, rule: &FixedWeights, cells: &[Cell]) -> (Vec<CellBound>, f64);
}

impl Powers for PowerFunction<'_> {
    fn at(&self, points: Mat<f64>) -> Vec<f64> {
        PowerFunction::at(self, points)
    }

    fn on_cells(&self, rule: &FixedWeights, cells: &[Cell]) -> (Vec<CellBound>, f64) {
        rule.bound(self, cells)
    }
}

/// The rule that suits the kernel. The powers are in units of 2^`unit`.
pub fn rule_for<'a>(
    kernel: &'a dyn UnitKernel,
    unit: i32,
    powers: &'a impl Powers,
) -> Box<dyn CellRule + 'a> {
    if !FixedWeights::suits(kernel) {
        return Box::new(Chords::new(kernel, unit, |points| powers.at(points)));
    }
    Box::new(ByWeights {
        powers,
        rule: FixedWeights::new(kernel, unit),
        region: None,
        largest_seen: 0.0,
        evaluations: 0,
    })
}

struct ByWeights<'a> {
    powers: &'a dyn Powers,
    rule: FixedWeights<'a>,
    region: Option<Region>,
    largest_seen: f64,
    evaluations: usize,
}

impl CellRule for ByWeights<'_> {
    fn bound(&mut self, cells: &[Cell]) -> Vec<CellBound> {
        let locate =
            |cell: &Cell| self.region.as_ref().map_or(Position::Inside, |r| cell.position(r));
        let positions: Vec<Position> = cells.iter().map(locate).collect();
        let mut all = vec![CellBound::NONE; cells.len()];
        for position in [Position::Inside, Position::Across] {
            let rows: Vec<usize> = (0..cells.len()).filter(|&i| positions[i] == position).collect();
            let some: Vec<Cell> = rows.iter().map(|&i| cells[i]).collect();
            let (bounds, seen) = self.powers.on_cells(&self.rule, &some);
            if position == Position::Inside {
                self.largest_seen = self.largest_seen.max(seen);
            }
            self.evaluations += some.len() * self.rule.cost();
            assert_eq!(bounds.len(), rows.len(), "each cell has a bound");
            rows.into_iter().zip(bounds).for_each(|(i, bound)| all[i] = bound);
        }
        all
    }

    /// Each bound holds on its whole cell, so those that miss the region are just left out.
    fn confine(&mut self, region: &Region) {
        self.region = Some(region.clone());
    }

    fn largest_seen(&self) -> f64 {
        self.largest_seen
    }

    fn evaluations(&self) -> usize {
        self.evaluations
    }
}
