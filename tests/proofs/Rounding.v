(** Rounding to the nearest binary64 number, with gradual underflow and no largest exponent. *)

From Flocq Require Export Core.
From Flocq Require Import Relative Plus_error.
From Bounds Require Export Sums.

Notation binary64_exp := (FLT_exp (-1074) 53).
Notation representable := (generic_format radix2 binary64_exp).
Notation rnd := (round radix2 binary64_exp ZnearestE).
Notation two_to := (bpow radix2).

#[export] Instance precision_positive : Prec_gt_0 53 := eq_refl.

Definition roundoff := two_to (-53).

Lemma roundoff_value : roundoff = / 9007199254740992.
Proof. easy. Qed.

Lemma rnd_representable x : representable (rnd x).
Proof. apply generic_format_round; typeclasses eauto. Qed.

Lemma rnd_exact x : representable x -> rnd x = x.
Proof. apply round_generic. typeclasses eauto. Qed.

Lemma rnd_monotone x y : x <= y -> rnd x <= rnd y.
Proof. apply round_le; typeclasses eauto. Qed.

Lemma half_power e : / 2 * two_to (e + 1) = two_to e.
Proof. rewrite bpow_plus_1. simpl. field. Qed.

Lemma rnd_error x : Rabs (rnd x - x) <= roundoff * Rabs x + two_to (-1075).
Proof.
  destruct (error_N_FLT radix2 (-1074) 53 eq_refl (fun n => negb (Z.even n)) x)
    as (relative & absolute & small & tiny & _ & ->).
  unfold roundoff. rewrite <- (half_power (-53)), <- (half_power (-1075)).
  replace (_ - x) with (relative * x + absolute) by ring.
  eapply Rle_trans; [apply Rabs_triang |]. rewrite Rabs_mult.
  auto using Rplus_le_compat, Rmult_le_compat_r, Rabs_pos.
Qed.

(** A sum that underflows is exact. *)
Lemma rnd_sum_error x y :
  representable x -> representable y -> Rabs (rnd (x + y) - (x + y)) <= roundoff * Rabs (x + y).
Proof.
  intros fx fy.
  destruct (FLT_plus_error_N_ex radix2 (-1074) 53 (fun n => negb (Z.even n)) x y fx fy)
    as (relative & small & ->).
  replace (_ - (x + y)) with (relative * (x + y)) by ring. rewrite Rabs_mult.
  apply Rmult_le_compat_r; [apply Rabs_pos |]. unfold roundoff. rewrite <- (half_power (-53)).
  eapply Rle_trans; [apply small | apply u_rod1pu_ro_le_u_ro].
Qed.

Lemma rnd_error_below x e :
  (-1021 <= e)%Z -> Rabs x < two_to e -> Rabs (rnd x - x) <= two_to (e - 54).
Proof.
  intros ? small. destruct (Req_dec x 0) as [-> | nonzero].
  - rewrite rnd_exact, Rminus_0_r, Rabs_R0 by apply generic_format_0. apply bpow_ge_0.
  - eapply Rle_trans; [apply error_le_half_ulp; typeclasses eauto |].
    rewrite ulp_neq_0, <- (half_power (e - 54)) by easy. apply Rmult_le_compat_l, bpow_le; [lra |].
    pose proof (mag_le_bpow radix2 x e nonzero small). unfold cexp, FLT_exp. lia.
Qed.

Lemma rnd_to_integer x : two_to 52 <= x < two_to 53 -> rnd x = IZR (ZnearestE x).
Proof.
  intros range. unfold round, scaled_mantissa, cexp. rewrite (mag_unique_pos radix2 x 53 range).
  unfold F2R. simpl. now rewrite !Rmult_1_r.
Qed.

Lemma rnd_no_overflow x : Rabs x <= two_to 1023 -> Rlt_bool (Rabs (rnd x)) (two_to 1024) = true.
Proof.
  intros. apply Rlt_bool_true, Rle_lt_trans with (two_to 1023); [| now apply bpow_lt].
  apply abs_round_le_generic; try typeclasses eauto; [now apply generic_format_bpow | easy].
Qed.
