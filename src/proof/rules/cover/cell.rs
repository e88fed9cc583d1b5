//! Dyadic cells of the unit cube, and partitions into them.

use crate::number::Ball64;
use crate::problem::{Position, Region};

/// The most axes that a cell has.
pub const MOST_AXES: usize = 8;

/// A closed box whose side on each axis is [i, i + 1]/2^level.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    start: Corner,
    levels: [u8; MOST_AXES],
    dimension: u8,
}

/// A corner of a cell: its coordinates in fixed point, packed into one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Corner(u128);

impl Cell {
    /// The unit cube, of at most [`MOST_AXES`] axes.
    pub fn whole(dimension: usize) -> Cell {
        assert!(dimension <= MOST_AXES);
        Cell { start: Corner(0), levels: [0; MOST_AXES], dimension: dimension as u8 }
    }

    /// The cells of [0, 1] from left to right, each halved for as long as `is_too_wide` says so.
    pub(in crate::proof::rules) fn of_line(
        mut is_too_wide: impl FnMut(&Cell) -> bool,
    ) -> Vec<Cell> {
        let (mut pending, mut cells) = (vec![Cell::whole(1)], Vec::new());
        while let Some(cell) = pending.pop() {
            match cell.halves(0).filter(|_| is_too_wide(&cell)) {
                Some([first, second]) => pending.extend([second, first]),
                None => cells.push(cell),
            }
        }
        cells
    }

    /// The number of axes.
    pub fn dimension(&self) -> usize {
        self.dimension.into()
    }

    /// The bits of one coordinate, of which one is before the point.
    fn field(&self) -> usize {
        if self.dimension <= 4 { 32 } else { 16 }
    }

    /// How often this axis was halved.
    pub fn level(&self, axis: usize) -> usize {
        self.levels[axis].into()
    }

    /// The length of one side.
    pub fn width(&self, axis: usize) -> f64 {
        1.0 / (1u64 << self.level(axis)) as f64
    }

    /// Both ends of one side, exactly.
    pub fn side(&self, axis: usize) -> (f64, f64) {
        let start = self.coordinate(self.start, axis);
        (start, start + self.width(axis))
    }

    /// One side, as an interval.
    pub fn enclosure(&self, axis: usize) -> Ball64 {
        let (start, end) = self.side(axis);
        Ball64::between(start, end)
    }

    /// What is proved of it against a region.
    pub(crate) fn position(&self, region: &Region) -> Position {
        region.locate(&self.enclosures()[..self.dimension()])
    }

    /// Each side as an interval, and then unknown ones.
    pub(super) fn enclosures(&self) -> [Ball64; MOST_AXES] {
        let side =
            |axis| if axis < self.dimension() { self.enclosure(axis) } else { Ball64::UNKNOWN };
        std::array::from_fn(side)
    }

    /// For a cell inside a region, the ends to which one side can be stretched while it is proved to stay inside.
    pub(super) fn stretch(&self, region: &Region, axis: usize) -> (f64, f64) {
        let (start, end) = self.side(axis);
        let farthest = |from: f64, sign: f64| {
            let (mut sides, mut reached) = (self.enclosures(), from);
            for level in (0..=self.level(axis)).rev() {
                let next = (from + sign / f64::from(1u32 << level)).clamp(0.0, 1.0);
                sides[axis] = Ball64::between(next.min(reached), next.max(reached));
                if next == reached || region.locate(&sides[..self.dimension()]) != Position::Inside
                {
                    break;
                }
                reached = next;
            }
            reached
        };
        (farthest(start, -1.0), farthest(end, 1.0))
    }

    /// One coordinate of a corner, exactly.
    pub fn coordinate(&self, corner: Corner, axis: usize) -> f64 {
        let one = 1u64 << (self.field() - 1);
        ((corner.0 >> (axis * self.field())) as u64 & (2 * one - 1)) as f64 / one as f64
    }

    fn step(&self, axis: usize) -> u128 {
        1 << ((axis + 1) * self.field() - 1 - self.level(axis))
    }

    /// The corner that is at the upper end of each axis whose bit is set in `index`.
    pub fn corner(&self, index: usize) -> Corner {
        let steps =
            (0..self.dimension()).filter(|axis| index >> axis & 1 == 1).map(|axis| self.step(axis));
        Corner(self.start.0 + steps.sum::<u128>())
    }

    /// The point of the cube whose coordinates are these multiples of its sides.
    pub(super) fn at_multiples(&self, multiple: impl Fn(usize) -> usize) -> Corner {
        Corner((0..self.dimension()).map(|axis| self.step(axis) * multiple(axis) as u128).sum())
    }

    /// The two halves along an axis, unless there is no such axis or it is too fine already.
    pub fn halves(&self, axis: usize) -> Option<[Cell; 2]> {
        if axis >= self.dimension() || self.level(axis) + 1 >= self.field() {
            return None;
        }
        let mut first = *self;
        first.levels[axis] += 1;
        Some([first, Cell { start: Corner(first.start.0 + first.step(axis)), ..first }])
    }
}

/// A partition of the cube by repeated halving, written as its tree in preorder: 0 for a cell that
/// stays whole, and 1 more than the axis for one that is halved.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(into = "String", from = "String")]
pub struct Partition(pub Vec<u8>);

/// One digit for each node.
impl From<Partition> for String {
    fn from(partition: Partition) -> String {
        partition.0.iter().map(|code| char::from(code.wrapping_add(b'0'))).collect()
    }
}

/// What is no digit names an axis that no cell has.
impl From<String> for Partition {
    fn from(digits: String) -> Partition {
        Partition(digits.bytes().map(|digit| digit.wrapping_sub(b'0')).collect())
    }
}

impl Partition {
    /// The cells, with each lower half before its upper one, unless this is no partition.
    pub(crate) fn cells(&self, dimension: usize) -> Option<Vec<Cell>> {
        Some(Tree::new(dimension, self)?.1.into_iter().map(|leaf| leaf.0).collect())
    }
}

impl Default for Partition {
    /// The cube alone.
    fn default() -> Partition {
        Partition(vec![0])
    }
}

/// A partition that is being refined. Nodes are numbered, and halves get successive numbers.
pub(super) struct Tree {
    /// For each node, its code in a [`Partition`] and its first half.
    nodes: Vec<(u8, u32)>,
}

/// A cell and its node.
pub(super) type Leaf = (Cell, u32);

impl Tree {
    /// The tree and its leaves, or `None` if `partition` leaves out a cell or is otherwise malformed.
    pub fn new(dimension: usize, partition: &Partition) -> Option<(Tree, Vec<Leaf>)> {
        let mut tree = Tree { nodes: vec![(0, 0)] };
        let (mut pending, mut leaves) = (vec![(Cell::whole(dimension), 0)], Vec::new());
        for &code in &partition.0 {
            let leaf = pending.pop()?;
            match code.checked_sub(1) {
                None => leaves.push(leaf),
                Some(axis) => pending.extend(tree.split(leaf, axis.into())?.into_iter().rev()),
            }
        }
        pending.is_empty().then_some((tree, leaves))
    }

    /// Halves a leaf, if its cell allows that.
    pub fn split(&mut self, (cell, node): Leaf, axis: usize) -> Option<[Leaf; 2]> {
        let ([first, second], next) =
            (cell.halves(axis)?, u32::try_from(self.nodes.len() + 1).ok()? - 1);
        self.nodes[node as usize] = (axis as u8 + 1, next);
        self.nodes.extend([(0, 0); 2]);
        Some([(first, next), (second, next + 1)])
    }

    pub fn partition(&self) -> Partition {
        let (mut pending, mut codes) = (vec![0], Vec::with_capacity(self.nodes.len()));
        while let Some(node) = pending.pop() {
            let (code, first) = self.nodes[node as usize];
            codes.push(code);
            if code != 0 {
                pending.extend([first + 1, first]);
            }
        }
        Partition(codes)
    }
}
