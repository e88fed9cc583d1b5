//! Matrix products stay within their stated errors of the exact rational ones.

use quickcheck::{Gen, QuickCheck};
use rbf_bounds::number::{Matrix, Shape};
use rug::{Float, Rational};

/// Entries of both signs and very different sizes, some 0, with every bit in use.
fn matrix(rows: usize, columns: usize, bits: u32, seeds: &[(i16, u8)], offset: usize) -> Matrix {
    Matrix::from_fn(rows, columns, bits, |i, j| {
        let (whole, shift) = seeds[(offset + 7 * i + j) % seeds.len()];
        Float::with_val(bits, Rational::from((whole % 50, 7)))
            >> u32::from(shift % 3 * shift.min(60))
    })
}

#[test]
fn products_and_row_dots_are_within_their_rounding() {
    fn holds(mut seeds: Vec<(i16, u8)>, rows: u8, terms: u8, precision: u8) -> bool {
        seeds.push((1, 0));
        let (rows, terms) = (usize::from(rows % 60), usize::from(terms % 40));
        let bits = [53, 54, 64, 113, 256, 700][usize::from(precision % 6)];
        let (a, b) = (matrix(rows, terms, bits, &seeds, 0), matrix(terms, 3, bits, &seeds, 5));
        let exact = |matrix: &Matrix, i, j| matrix.get(i, j).to_rational().unwrap();
        let (_, rounding) = Matrix::rounding(bits, terms).ends().unwrap();
        let is_close = |computed: Rational, i: usize, other: &dyn Fn(usize) -> Rational| {
            let sum: Rational = (0..terms).map(|t| exact(&a, i, t) * other(t)).sum();
            let size: Rational = (0..terms).map(|t| exact(&a, i, t).abs()).sum();
            let largest = (0..terms).map(|t| other(t).abs()).max().unwrap_or_default();
            (computed - sum).abs() <= size * largest * &rounding
        };
        let (product, squares, norms) = (a.times(&b, Shape::Full), a.row_dots(&a), a.row_norms());
        (0..rows).all(|i| {
            let norm: Rational = (0..terms).map(|t| exact(&a, i, t).abs()).sum();
            (0..3).all(|j| is_close(exact(&product, i, j), i, &|t| exact(&b, t, j)))
                && is_close(exact(&squares, i, 0), i, &|t| exact(&a, i, t))
                && norms[i].lower() <= norm
                && norm <= norms[i].upper()
        })
    }
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(60, 1))
        .quickcheck(holds as fn(_, _, _, _) -> bool);
}
