(** The error of a dot product in binary64, in any order, fused or not, if nothing overflows. *)

From Bounds Require Import Rounding.

(** An order of evaluation. [Zero] is an empty accumulator. *)
Inductive dot :=
  | Zero
  | Product (a b : R)
  | Fused (a b : R) (rest : dot)
  | Sum (left right : dot).

Fixpoint computed d :=
  match d with
  | Zero => 0
  | Product a b => rnd (a * b)
  | Fused a b rest => rnd (a * b + computed rest)
  | Sum l r => rnd (computed l + computed r)
  end.

(** The exact sum of [f (a * b)] over the products. *)
Fixpoint total (f : R -> R) d :=
  match d with
  | Zero => 0
  | Product a b => f (a * b)
  | Fused a b rest => f (a * b) + total f rest
  | Sum l r => total f l + total f r
  end.

Notation exact := (total (fun p => p)).
Notation magnitude := (total Rabs).

Fixpoint products d : nat :=
  match d with
  | Zero => 0
  | Product _ _ => 1
  | Fused _ _ rest => S (products rest)
  | Sum l r => products l + products r
  end.

Definition gamma n := INR n * roundoff / (1 - INR n * roundoff).

Local Notation growth n := ((1 + roundoff) ^ n).
Local Notation tiny := (two_to (-1075)).

(** The error after [depth] roundings of [n] products whose magnitudes sum to [size]. *)
Definition allowance depth n size := (growth depth - 1) * size + growth depth * (INR n * tiny).

Lemma growth_monotone n m : (n <= m)%nat -> 1 <= growth n <= growth m.
Proof. rewrite roundoff_value. split; [apply pow_R1_Rle | apply Rle_pow]; easy || lra. Qed.

Lemma computed_representable d : representable (computed d).
Proof. destruct d; try apply rnd_representable. apply generic_format_0. Qed.

Lemma exact_le_magnitude d : Rabs (exact d) <= magnitude d.
Proof.
  induction d; simpl; rewrite ?Rabs_R0; try lra; (eapply Rle_trans; [apply Rabs_triang | lra]).
Qed.

Lemma no_products d : products d = O -> computed d = 0 /\ forall f, total f d = 0.
Proof.
  induction d as [| | | l IHl r IHr]; simpl; try easy. intros.
  destruct (IHl ltac:(lia)) as [-> left], (IHr ltac:(lia)) as [-> right]. split.
  - rewrite Rplus_0_r. apply rnd_exact, generic_format_0.
  - intros. rewrite left, right. ring.
Qed.

Lemma allowance_deeper depth more n d :
  (depth <= more)%nat -> allowance depth n (magnitude d) <= allowance more n (magnitude d).
Proof.
  intros ?%growth_monotone. pose proof (Rle_trans _ _ _ (Rabs_pos _) (exact_le_magnitude d)).
  pose proof (Rmult_le_pos _ _ (pos_INR n) (bpow_ge_0 radix2 (-1075))). unfold allowance. nra.
Qed.

(** One more rounding, of [x], which underflows by at most [m] times [tiny]. *)
Lemma allowance_step depth n m size x target :
  Rabs target <= size -> Rabs (x - target) <= allowance depth n size ->
  Rabs (rnd x - x) <= roundoff * Rabs x + INR m * tiny ->
  Rabs (rnd x - target) <= allowance (S depth) (m + n) size.
Proof.
  unfold allowance. rewrite plus_INR. cbn [pow].
  destruct (growth_monotone depth depth (le_n _)) as [? _].
  pose proof (Rmult_le_pos _ _ (pos_INR m) (bpow_ge_0 radix2 (-1075))).
  assert (INR m * tiny <= growth depth * (INR m * tiny)) by nra.
  pose proof (Rabs_triang_inv x target). pose proof (R_dist_tri (rnd x) target x).
  unfold R_dist in *. set (g := growth depth) in *. rewrite roundoff_value. lra.
Qed.

Lemma dot_allowance d :
  Rabs (computed d - exact d) <= allowance (products d) (products d) (magnitude d).
Proof.
  induction d as [| a b | a b rest IH | l IHl r IHr].
  - unfold allowance. cbn [computed total products pow INR]. abs_lra.
  - unfold allowance. cbn [computed total products pow INR].
    pose proof (rnd_error (a * b)). pose proof (bpow_ge_0 radix2 (-1075)).
    rewrite roundoff_value in *. lra.
  - cbn [computed products]. apply (allowance_step _ _ 1); [apply exact_le_magnitude | |].
    + cbn [total]. replace (_ - _) with (computed rest - exact rest) by ring.
      destruct (growth_monotone _ _ (le_n (products rest))). pose proof (Rabs_pos (a * b)).
      unfold allowance in *. nra.
    + rewrite Rmult_1_l. apply rnd_error.
  - cbn [computed total products].
    destruct (Nat.eq_dec (products l) 0) as [empty | ?].
    { destruct (no_products l empty) as [-> none].
      now rewrite empty, !none, !Rplus_0_l, rnd_exact by apply computed_representable. }
    destruct (Nat.eq_dec (products r) 0) as [empty | ?].
    { destruct (no_products r empty) as [-> none].
      now rewrite empty, !none, Nat.add_0_r, !Rplus_0_r, rnd_exact
        by apply computed_representable. }
    set (depth := (products l + products r - 1)%nat).
    replace (products l + products r)%nat with (S depth) at 1 by lia.
    apply (allowance_step depth _ 0); [apply (exact_le_magnitude (Sum l r)) | |].
    + pose proof (allowance_deeper (products l) depth (products l) l ltac:(lia)).
      pose proof (allowance_deeper (products r) depth (products r) r ltac:(lia)).
      unfold allowance in *. rewrite plus_INR. abs_lra.
    + rewrite Rmult_0_l, Rplus_0_r. apply rnd_sum_error; apply computed_representable.
Qed.

Lemma growth_bound n : growth n * (1 - INR n * roundoff) <= 1.
Proof.
  induction n; [simpl; lra |]. rewrite S_INR. cbn [pow].
  destruct (growth_monotone n n (le_n _)). pose proof (pos_INR n).
  set (g := growth n) in *. rewrite roundoff_value in *. nra.
Qed.

Theorem dot_error d :
  let n := products d in
  INR n * roundoff <= / 2 ->
  Rabs (computed d - exact d) <= gamma n * magnitude d + INR n * two_to (-1074).
Proof.
  intros n short. eapply Rle_trans; [apply dot_allowance |]. fold n. unfold allowance, gamma.
  pose proof (growth_bound n). destruct (growth_monotone n n (le_n _)). apply Rplus_le_compat.
  - apply Rmult_le_compat_r; [apply (Rle_trans _ _ _ (Rabs_pos _) (exact_le_magnitude d)) |].
    apply Rmult_le_reg_r with (1 - INR n * roundoff); [lra |].
    unfold Rdiv. rewrite Rmult_assoc, Rinv_l; lra.
  - rewrite <- (half_power (-1075)). change (-1075 + 1)%Z with (-1074)%Z.
    pose proof (Rmult_le_pos _ _ (pos_INR n) (bpow_ge_0 radix2 (-1074))).
    assert (growth n <= 2) by nra. nra.
Qed.
