(** The relative error of the vector [exp], for every binary64 number in [−700, 700]. *)

From Coq Require Import List.
From Interval Require Import Tactic.
From Bounds Require Import ExpSteps.
From Flocq Require Import BinarySingleNaN Binary Bits.
Open Scope R_scope.

Notation u := (/ 9007199254740992).

(** Writes each constant in the goal as a fraction. *)
Ltac constants :=
  unfold LOG2_E, LN_2, LN_2_REST, ROUNDER, EXP_LEAST_ARGUMENT, EXP_ERROR;
  rewrite ?real_of_bits;
  repeat match goal with |- context [FF2R radix2 (binary_float_of_bits_aux 52 11 ?z)] =>
    match eval vm_compute in (binary_float_of_bits_aux 52 11 z) with F754_finite ?s ?m ?e =>
      let numerator := eval vm_compute in (SpecFloat.cond_Zopp s (Zpos m)) in
      let denominator := eval vm_compute in (2 ^ (- e))%Z in
      replace (FF2R radix2 (binary_float_of_bits_aux 52 11 z))
        with (IZR numerator / IZR denominator)
        by (reflexivity || (change (IZR numerator / 1 = IZR numerator * 1); field))
    end
  end.

Ltac finite_constant := apply finite_of_bits; reflexivity.

Lemma stated_limits : real EXP_LEAST_ARGUMENT = -700 /\ real EXP_ERROR = 4 * roundoff.
Proof. rewrite roundoff_value. constants. lra. Qed.

(** * Choosing n, the integer nearest to x / ln 2 *)

Lemma nearest_integer x :
  finite x -> -700 <= real x <= 700 ->
  exists n, finite (mul_add x LOG2_E ROUNDER) /\
    real (mul_add x LOG2_E ROUNDER) = IZR (6755399441056767 + n) /\
    Rabs (real x * real LOG2_E - IZR n) <= / 2 /\ (-1011 <= n <= 1011)%Z.
Proof.
  intros ? range. set (y := real x * real LOG2_E + real ROUNDER).
  assert (binade : two_to 52 <= y < two_to 53).
  { change (4503599627370496 <= y < 9007199254740992). unfold y. constants. lra. }
  destruct (mul_add_rounds x LOG2_E ROUNDER) as [? ->]; try (assumption || finite_constant).
  { pose proof (bpow_le radix2 53 1023 ltac:(lia)). pose proof (bpow_gt_0 radix2 52).
    fold y. abs_lra. }
  exists (ZnearestE y - 6755399441056767)%Z. fold y. rewrite rnd_to_integer, Zplus_minus by easy.
  generalize (Znearest_half (fun n => negb (Z.even n)) y). generalize (ZnearestE y).
  intros m near%Rabs_le_inv. repeat split; [assumption | apply Rabs_le | apply le_IZR ..];
    rewrite minus_IZR; revert near; unfold y; constants; lra.
Qed.

(** * The remainder x − n ln 2 *)

Lemma ln_2_split : Rabs (real LN_2 + real LN_2_REST - ln 2) <= 1e-32.
Proof. constants. interval with (i_prec 120). Qed.

Lemma remainder x n :
  finite x -> finite n -> -700 <= real x <= 700 -> Rabs (real x * real LOG2_E - real n) <= / 2 ->
  let r := mul_add n (b64_opp LN_2_REST) (mul_add n (b64_opp LN_2) x) in
  finite r /\ Rabs (real r) <= 0.3466 /\ Rabs (real r - (real x - real n * ln 2)) <= 0.51 * u.
Proof.
  intros ? ? range near%Rabs_le_inv.
  destruct (negation LN_2) as [? high]; [finite_constant |].
  destruct (negation LN_2_REST) as [? low]; [finite_constant |].
  assert (-1011 <= real n <= 1011 /\ -0.34658 <= real n * - real LN_2 + real x <= 0.34658 /\
          -1e-13 <= real n * - real LN_2_REST <= 1e-13) as (? & ? & ?)
    by (revert near; constants; lra).
  destruct (mul_add_error (-1) n (b64_opp LN_2) x) as [? first%Rabs_le_inv];
    try assumption; [lia | rewrite high; change (two_to _) with (/ 2); abs_lra |].
  set (rough := mul_add n (b64_opp LN_2) x) in *.
  rewrite high in first. change (two_to _) with (/ 36028797018963968) in first.
  destruct (mul_add_error (-1) n (b64_opp LN_2_REST) rough) as [? second%Rabs_le_inv];
    try assumption; [lia | rewrite low; change (two_to _) with (/ 2); abs_lra |].
  rewrite low in second. change (two_to _) with (/ 36028797018963968) in second.
  assert (Rabs (real n * (real LN_2 + real LN_2_REST - ln 2)) <= 1011 * 1e-32) as ?%Rabs_le_inv.
  { rewrite Rabs_mult. apply Rmult_le_compat; auto using Rabs_pos, ln_2_split. abs_lra. }
  repeat split; [assumption | apply Rabs_le; lra ..].
Qed.

(** * The polynomial *)

Definition exact_horner coefficients x start :=
  fold_left (fun value c => value * x + real c) coefficients start.

Definition polynomial coefficients x :=
  match coefficients with nil => 0 | c :: rest => exact_horner rest x (real c) end.

Lemma polynomial_error r :
  Rabs r <= 0.3466 -> Rabs ((polynomial EXP_POLYNOMIAL r - exp r) / exp r) <= u / 4.
Proof.
  intros. unfold EXP_POLYNOMIAL. cbv [map polynomial exact_horner fold_left]. constants.
  interval with (i_bisect r, i_taylor r, i_degree 14, i_prec 80).
Qed.

Definition modest c := finite c /\ Rabs (real c) <= 1.

Lemma coefficients_modest : Forall modest EXP_POLYNOMIAL.
Proof.
  unfold EXP_POLYNOMIAL. cbn [map].
  repeat apply Forall_cons; try apply Forall_nil;
    (split; [finite_constant | constants; apply Rabs_le; lra]).
Qed.

(** Every value stays below 2, so each step adds at most u, and the next shrinks that by |r|. *)
Lemma horner_steps r coefficients :
  finite r -> Rabs (real r) <= 0.3466 -> Forall modest coefficients ->
  forall start exact, finite start -> Rabs exact <= 1.54 -> Rabs (real start - exact) <= 1.54 * u ->
  let result := fold_left (fun value c => mul_add value r c) coefficients start in
  finite result /\ Rabs (real result - exact_horner coefficients (real r) exact) <= 1.54 * u.
Proof.
  intros ? small.
  assert (shrink : forall y b, Rabs y <= b -> - (b * 0.3466) <= y * real r <= b * 0.3466).
  { intros. apply Rabs_le_inv. rewrite Rabs_mult. auto using Rmult_le_compat, Rabs_pos. }
  induction 1 as [| c rest [? ?%Rabs_le_inv] _ IH]; [now split |].
  intros start exact ? ?%shrink ?%shrink.
  destruct (mul_add_error 1 start r c) as [? step%Rabs_le_inv];
    try assumption; [lia | change (two_to _) with 2; abs_lra |].
  change (two_to _) with u in step. apply IH; [assumption | apply Rabs_le; lra ..].
Qed.

Lemma horner_error coefficients r :
  coefficients <> nil -> Forall modest coefficients -> finite r -> Rabs (real r) <= 0.3466 ->
  finite (horner coefficients r) /\
  Rabs (real (horner coefficients r) - polynomial coefficients (real r)) <= 1.54 * u.
Proof.
  intros ? all ? ?. destruct all as [| c rest []]; [contradiction |].
  unfold horner. cbn [hd tl polynomial]. apply horner_steps; try assumption; abs_lra.
Qed.

Lemma reduced_exp r target :
  finite r -> Rabs (real r) <= 0.3466 -> Rabs (real r - target) <= 0.51 * u ->
  let p := horner EXP_POLYNOMIAL r in
  finite p /\ / 2 <= real p <= 2 /\ Rabs (real p / exp target - 1) <= 4 * u.
Proof.
  intros fr small close. cbv zeta.
  destruct (horner_error EXP_POLYNOMIAL r ltac:(discriminate) coefficients_modest fr small)
    as [fp rounding].
  split; [exact fp |]. pose proof (polynomial_error _ small) as approximation. clear fp fr.
  revert rounding approximation.
  generalize (horner EXP_POLYNOMIAL r), (polynomial EXP_POLYNOMIAL (real r)). intros p exact ? ?.
  set (x := real r) in *. set (d := x - target) in *.
  set (a := (exact - exp x) / exp x) in *. set (h := real p - exact) in *.
  pose proof (exp_pos x). pose proof (exp_pos d).
  replace (exp target) with (exp x / exp d)
    by (unfold Rdiv; rewrite <- exp_Ropp, <- exp_plus; f_equal; unfold d; ring).
  replace (real p) with (exp x * (1 + a) + h) by (unfold a, h; field; lra).
  replace (_ / (exp x / exp d)) with (exp d * (1 + a + h / exp x)) by (field; lra).
  clearbody x d a h. repeat split; interval with (i_prec 80).
Qed.

(** * The whole *)

(** Keeps unification from evaluating these on a symbolic argument. *)
Local Opaque horner mul_add shift_left_52 b64_mult b64_minus.

Theorem exp_error x :
  finite x -> real EXP_LEAST_ARGUMENT <= real x <= 700 ->
  finite (vector_exp x) /\ Rabs (real (vector_exp x) / exp (real x) - 1) <= real EXP_ERROR.
Proof.
  destruct stated_limits as [-> ->]. intros fx range. unfold vector_exp.
  destruct (nearest_integer x fx range) as (n & fs & scale & near & ?).
  destruct (minus_exact _ ROUNDER n fs) as [fn whole];
    [finite_constant | rewrite scale, plus_IZR; constants; lra | lia |].
  rewrite <- whole in near. destruct (remainder x _ fx fn range near) as (fr & small & close).
  destruct (reduced_exp _ _ fr small close) as (fp & size & accurate).
  destruct (shift_gives_power _ n scale) as [fpower power]; [lia |].
  destruct (scaling_exact _ _ n fp fpower power size) as [result ->]; [lia |].
  split; [exact result |]. rewrite roundoff_value. eapply Rle_trans; [right | exact accurate].
  rewrite whole, bpow_exp. change (IZR radix2) with 2. do 2 f_equal.
  unfold Rminus. rewrite exp_plus, exp_Ropp. field. split; apply Rgt_not_eq, exp_pos.
Qed.
