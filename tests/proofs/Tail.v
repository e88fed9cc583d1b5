(** The eigenvalue tail: no k vectors come close to all of n weighted ones. *)

From Bounds Require Import Projection Euclid.

Section Tail.
Context {H : Space}.

Definition semidefinite n (M : nat -> nat -> R) :=
  forall x : nat -> R, 0 <= Σ (i < n) Σ (j < n) x i * x j * M i j.

(** t I + B Bᵀ − A, for [B] with [m] columns. *)
Definition excess t m (B A : nat -> nat -> R) i j :=
  (if Nat.eqb i j then t else 0) + Σ (l < m) B i l * B j l - A i j.

Lemma excess_form n t m B (g : nat -> H) x :
  Σ (i < n) Σ (j < n) x i * x j * excess t m B (fun i j => ⟨g i, g j⟩) i j =
  t * ⟨tuple n x, tuple n x⟩ + Σ (l < m) ⟨tuple n (fun i => B i l), tuple n x⟩ ^ 2
  - ⟨combination n x g, combination n x g⟩.
Proof.
  rewrite (sum_ext m _ (fun l => Σ (i < n) Σ (j < n) B i l * x i * (B j l * x j)))
    by (intros; rewrite <- sum_product, euclid_inner; ring).
  rewrite (sum_swap m), euclid_inner, combination_square, <- sum_scale, <- sum_plus, <- sum_minus.
  apply sum_ext; intros i below.
  rewrite (sum_swap m), <- (sum_diagonal n i (fun j => t * (x i * x j))) by easy.
  rewrite <- sum_plus, <- sum_minus. apply sum_ext; intros j _. unfold excess.
  rewrite (sum_ext m (fun l => _ * _ * _) (fun l => x i * x j * (B i l * B j l)))
    by (intros; ring).
  rewrite sum_scale. destruct (Nat.eqb i j); ring.
Qed.

(** Ky Fan's inequality. The coordinates of the [g i] in the span are k columns of length n. Expand
    those in an orthonormal basis [q] of their own span, and apply the hypothesis to each [q p]. *)
Lemma captured_energy n t m B (g : nat -> H) k v :
  0 <= t -> semidefinite n (excess t m B (fun i j => ⟨g i, g j⟩)) ->
  Σ (i < n) Σ (j < k) ⟨g i, basis v j⟩ ^ 2 <= INR k * t + Σ (i < n) Σ (l < m) B i l ^ 2.
Proof.
  intros nonneg dominated.
  set (column j := tuple n (fun i => ⟨g i, basis v j⟩)). set (q := basis column).
  apply Rle_trans with (Σ (j < k) Σ (p < k) ⟨column j, q p⟩ ^ 2).
  { rewrite sum_swap. apply sum_le; intros j below. unfold q.
    rewrite (parseval k column), residual_span by now apply span_member.
    unfold column. rewrite inner_zero_l, euclid_inner, Rminus_0_r. apply sum_le; intros. lra. }
  apply Rle_trans with (Σ (p < k) (t + Σ (l < m) ⟨tuple n (fun i => B i l), q p⟩ ^ 2)).
  - rewrite sum_swap. apply sum_le; intros p _.
    generalize (basis_norm column p). fold q. destruct (coordinates n (q p)) as [x ->].
    specialize (dominated x). rewrite excess_form in dominated.
    rewrite (sum_ext k _ (fun j => ⟨combination n x g, basis v j⟩ ^ 2)).
    + pose proof (bessel k v (combination n x g)). nra.
    + intros. unfold column. now rewrite inner_sym, euclid_inner, inner_combination.
  - rewrite sum_plus, sum_const, (sum_swap k), (sum_swap n). apply Rplus_le_compat_l.
    apply sum_le; intros l _. eapply Rle_trans; [apply bessel |].
    rewrite euclid_inner. apply sum_le; intros. lra.
Qed.

Variables (n : nat) (z : nat -> H) (w : nat -> R) (t : R) (m : nat) (B : nat -> nat -> R).

(** W^½ K W^½, where [z i] is the kernel's translate at point i. *)
Definition weighted_gram i j := sqrt (w i) * ⟨z i, z j⟩ * sqrt (w j).

Definition tail k := Σ (i < n) weighted_gram i i - INR k * t - Σ (i < n) Σ (l < m) B i l ^ 2.

Hypothesis weights_nonneg : forall i, (i < n)%nat -> 0 <= w i.
Hypothesis shift_nonneg : 0 <= t.
Hypothesis dominated : semidefinite n (excess t m B weighted_gram).

(** Any subspace of dimension at most k is the span of some k vectors [v]. *)
Theorem eigenvalue_tail k v : tail k <= Σ (i < n) w i * distance k v (z i) ^ 2.
Proof.
  set (g i := sqrt (w i) ⊙ z i).
  assert (gram : forall i j, weighted_gram i j = ⟨g i, g j⟩)
    by (intros; unfold weighted_gram, g; expand; ring).
  rewrite (sum_ext n _ (fun i => weighted_gram i i - Σ (j < k) ⟨g i, basis v j⟩ ^ 2)).
  - rewrite sum_minus. unfold tail.
    enough (same : semidefinite n (excess t m B (fun i j => ⟨g i, g j⟩)))
      by (pose proof (captured_energy n t m B g k v shift_nonneg same); lra).
    intros x. eapply Rle_trans; [apply (dominated x) |].
    do 2 (apply sum_le; intros). unfold excess. rewrite gram. lra.
  - intros i below. rewrite parseval, gram. unfold g, distance. rewrite residual_scale. expand.
    rewrite <- (norm_square (residual _ _ _)), <- (sqrt_sqrt (w i)) at 1 by auto. ring.
Qed.

Theorem eigenvalue_tail_sup k v bound :
  0 < sum n w -> (forall i, (i < n)%nat -> distance k v (z i) <= bound) ->
  tail k / sum n w <= bound ^ 2.
Proof.
  intros mass covered. apply Rmult_le_reg_r with (sum n w); [easy |].
  replace (tail k / sum n w * sum n w) with (tail k) by (field; lra).
  rewrite <- sum_scale. eapply Rle_trans; [apply (eigenvalue_tail k v) | apply sum_le].
  intros i below. rewrite Rmult_comm. apply Rmult_le_compat_r; [auto |].
  apply pow_incr. split; [apply norm_nonneg | auto].
Qed.

End Tail.
