(** What each instruction of the vector [exp] does to real numbers. *)

From Bounds Require Export Rounding ExpCode.
From Flocq Require Import BinarySingleNaN Binary Bits Mult_error.
Open Scope R_scope.

Notation real := (B2R 53 1024).
Notation finite x := (is_finite 53 1024 x = true).

Lemma real_of_bits z : real (b64_of_bits z) = FF2R radix2 (binary_float_of_bits_aux 52 11 z).
Proof. apply B2R_FF2B. Qed.

Lemma finite_of_bits z :
  is_finite_FF (binary_float_of_bits_aux 52 11 z) = true -> finite (b64_of_bits z).
Proof. intros <-. apply is_finite_FF2B. Qed.

Lemma negation x : finite x -> finite (b64_opp x) /\ real (b64_opp x) = - real x.
Proof. unfold b64_opp. now rewrite is_finite_Bopp, B2R_Bopp. Qed.

Lemma mul_add_rounds a b c :
  finite a -> finite b -> finite c -> Rabs (real a * real b + real c) <= two_to 1023 ->
  finite (mul_add a b c) /\ real (mul_add a b c) = rnd (real a * real b + real c).
Proof.
  intros fa fb fc small%rnd_no_overflow.
  generalize (Bfma_correct 53 1024 eq_refl eq_refl ternop_nan_pl64 mode_NE a b c fa fb fc).
  cbv zeta. change (round _ _ _) with rnd. rewrite small.
  now intros (? & ? & _).
Qed.

Lemma mul_add_error e a b c :
  (-1021 <= e <= 1023)%Z -> finite a -> finite b -> finite c ->
  Rabs (real a * real b + real c) < two_to e ->
  finite (mul_add a b c) /\
  Rabs (real (mul_add a b c) - (real a * real b + real c)) <= two_to (e - 54).
Proof.
  intros [? large%(bpow_le radix2)] ? ? ? ?.
  destruct (mul_add_rounds a b c) as [? ->]; try (easy || lra). auto using rnd_error_below.
Qed.

Lemma minus_exact a b n :
  finite a -> finite b -> real a - real b = IZR n -> (Z.abs n < 2 ^ 53)%Z ->
  finite (b64_minus mode_NE a b) /\ real (b64_minus mode_NE a b) = IZR n.
Proof.
  intros fa fb value small.
  generalize (Bminus_correct 53 1024 eq_refl eq_refl binop_nan_pl64 mode_NE a b fa fb).
  change (round _ _ _) with rnd. rewrite value, rnd_no_overflow, rnd_exact.
  - now intros (? & ? & _).
  - apply generic_format_FLT. exists (Float radix2 n 0); try easy. unfold F2R. simpl. ring.
  - rewrite <- abs_IZR. apply Rle_trans with (two_to 53); [| now apply bpow_le].
    now apply IZR_le, Z.lt_le_incl.
Qed.

Lemma scaling_exact p s n :
  finite p -> finite s -> real s = two_to n -> / 2 <= real p <= 2 -> (-1021 <= n <= 1022)%Z ->
  finite (b64_mult mode_NE p s) /\ real (b64_mult mode_NE p s) = real p * two_to n.
Proof.
  intros fp fs power ? ?.
  generalize (Bmult_correct 53 1024 eq_refl eq_refl binop_nan_pl64 mode_NE p s).
  change (round _ _ _) with rnd. rewrite power, fp, fs, rnd_no_overflow, rnd_exact.
  - now intros (? & ? & _).
  - apply mult_bpow_exact_FLT; [apply (generic_format_B2R 53 1024) |].
    enough (0 <= mag radix2 (real p))%Z by lia. apply mag_ge_bpow. simpl. abs_lra.
  - pose proof (bpow_gt_0 radix2 n). pose proof (bpow_le radix2 n 1022 ltac:(lia)).
    pose proof (half_power 1022 : / 2 * two_to 1023 = _). rewrite Rabs_pos_eq; nra.
Qed.

Lemma bits_of_integer s m :
  real s = IZR m -> (2 ^ 52 <= m < 2 ^ 53)%Z -> bits_of_b64 s = (1074 * 2 ^ 52 + m)%Z.
Proof.
  intros value range. destruct s as [| | | sign mantissa exponent valid];
    try (apply (eq_IZR 0) in value; lia).
  assert (same :
    Float radix2 (SpecFloat.cond_Zopp sign (Zpos mantissa)) exponent = Float radix2 m 0).
  { assert (whole : F2R (Float radix2 m 0) = IZR m) by (unfold F2R; simpl; ring).
    apply (canonical_unique radix2 binary64_exp); [| | now rewrite whole].
    - apply (canonical_canonical_mantissa 53 1024), (andb_prop _ _ valid).
    - unfold canonical, cexp. rewrite whole, (mag_unique_pos radix2 _ 53); [easy |].
      split; [now apply IZR_le | now apply IZR_lt]. }
  injection same as <- ->. destruct sign; cbn [SpecFloat.cond_Zopp] in *; [lia |].
  unfold bits_of_b64, bits_of_binary_float, join_bits.
  rewrite Zle_bool_true, Z.shiftl_mul_pow2 by lia.
  change (SpecFloat.emin _ _) with (-1074)%Z. lia.
Qed.

(** The lowest bits of 1.5 · 2⁵² + 1023 + n, moved into the exponent, make 2ⁿ. *)
Lemma shift_gives_power s n :
  real s = IZR (6755399441056767 + n) -> (-1022 <= n <= 1023)%Z ->
  finite (shift_left_52 s) /\ real (shift_left_52 s) = two_to n.
Proof.
  intros value range. unfold shift_left_52. rewrite (bits_of_integer s _ value) by lia.
  replace (_ mod _)%Z with (join_bits 52 11 false 0 (n + 1023)).
  2: { unfold join_bits. rewrite 2!Z.shiftl_mul_pow2 by lia.
       apply Z.mod_unique with (1074 * 2 ^ 40 + 3 * 2 ^ 39)%Z; lia. }
  assert (decoded : binary_float_of_bits_aux 52 11 (join_bits 52 11 false 0 (n + 1023))
                    = F754_finite false (2 ^ 52) (n - 52)).
  { unfold binary_float_of_bits_aux. rewrite split_join_bits, !Zeq_bool_false by lia.
    change (SpecFloat.emin _ _) with (-1074)%Z.
    now replace (n + 1023 + -1074 - 1)%Z with (n - 52)%Z by lia. }
  split; [apply finite_of_bits | rewrite real_of_bits]; rewrite decoded; [easy |].
  change (two_to 52 * two_to (n - 52) = two_to n). rewrite <- bpow_plus. f_equal. lia.
Qed.
