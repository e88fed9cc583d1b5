(** Real inner-product spaces. They need not be complete, nor of finite dimension. *)

From Bounds Require Export Sums.

(** The last law says that the product is definite. The laws of a vector space follow from it: see
    [vector_space_laws]. *)
Record Space := {
  vector :> Type;
  zero : vector;
  add : vector -> vector -> vector;
  scale : R -> vector -> vector;
  inner : vector -> vector -> R;
  inner_sym : forall u v, inner u v = inner v u;
  inner_zero_l : forall w, inner zero w = 0;
  inner_add_l : forall u v w, inner (add u v) w = inner u w + inner v w;
  inner_scale_l : forall c u w, inner (scale c u) w = c * inner u w;
  inner_nonneg : forall u, 0 <= inner u u;
  inner_determines : forall u v, (forall w, inner u w = inner v w) -> u = v;
}.
Arguments zero {_}.
Arguments add {_}.
Arguments scale {_}.
Arguments inner {_}.
Arguments inner_sym {_}.
Arguments inner_nonneg {_}.

Notation "c ⊙ v" := (scale c v) (at level 41, right associativity).
Notation "u ⊕ v" := (add u v) (at level 50, left associativity).
Notation "u ⊖ v" := (add u (scale (-1) v)) (at level 50, left associativity).
Notation "⟨ u , v ⟩" := (inner u v).

Definition norm {H : Space} (v : H) := sqrt ⟨v, v⟩.

Lemma inner_zero_r (H : Space) (w : H) : ⟨w, zero⟩ = 0.
Proof. now rewrite inner_sym, inner_zero_l. Qed.

Lemma inner_add_r (H : Space) (u v w : H) : ⟨w, u ⊕ v⟩ = ⟨w, u⟩ + ⟨w, v⟩.
Proof. now rewrite !(inner_sym w), inner_add_l. Qed.

Lemma inner_scale_r (H : Space) c (u w : H) : ⟨w, c ⊙ u⟩ = c * ⟨w, u⟩.
Proof. now rewrite !(inner_sym w), inner_scale_l. Qed.

(** Multiplies out the inner products in the goal, and writes each pair in one order. *)
Ltac expand :=
  repeat (rewrite inner_add_l || rewrite inner_scale_l || rewrite inner_zero_l);
  repeat (rewrite inner_add_r || rewrite inner_scale_r || rewrite inner_zero_r);
  repeat match goal with |- context [⟨?u, ?v⟩] =>
    match goal with |- context [⟨v, u⟩] =>
      tryif constr_eq u v then fail else rewrite (inner_sym v u)
    end
  end.

(** Proves an identity between linear combinations. *)
Ltac vector_eq := apply inner_determines; intro; expand; (ring || (field; lra)).

Section Space.
Context {H : Space}.
Implicit Types u v w : H.

Theorem vector_space_laws u v w a b :
  u ⊕ v = v ⊕ u /\ u ⊕ v ⊕ w = u ⊕ (v ⊕ w) /\ u ⊕ zero = u /\ u ⊖ u = zero /\ 1 ⊙ u = u /\
  a ⊙ b ⊙ u = (a * b) ⊙ u /\ (a + b) ⊙ u = a ⊙ u ⊕ b ⊙ u /\ a ⊙ (u ⊕ v) = a ⊙ u ⊕ a ⊙ v.
Proof. repeat split; vector_eq. Qed.

Lemma norm_nonneg v : 0 <= norm v.
Proof. apply sqrt_pos. Qed.

Lemma norm_square v : norm v * norm v = ⟨v, v⟩.
Proof. apply sqrt_sqrt, inner_nonneg. Qed.

Lemma norm_le v a : 0 <= a -> ⟨v, v⟩ <= a * a -> norm v <= a.
Proof. rewrite <- norm_square. nra. Qed.

Lemma norm_le_square v a : norm v <= a -> ⟨v, v⟩ <= a * a.
Proof. rewrite <- norm_square. pose proof (norm_nonneg v). nra. Qed.

Lemma norm_zero : norm (zero : H) = 0.
Proof. unfold norm. expand. apply sqrt_0. Qed.

Lemma norm_scale c v : norm (c ⊙ v) = Rabs c * norm v.
Proof.
  unfold norm. expand. rewrite <- Rmult_assoc, sqrt_mult_alt by nra.
  now rewrite <- sqrt_Rsqr_abs.
Qed.

Lemma inner_definite v : ⟨v, v⟩ = 0 -> v = zero.
Proof.
  intros null. apply inner_determines; intro w. expand.
  generalize (inner_nonneg ((⟨w, w⟩ + 1) ⊙ v ⊖ ⟨v, w⟩ ⊙ w)). expand. rewrite null.
  pose proof (inner_nonneg w). intros. assert (⟨v, w⟩ * ⟨v, w⟩ <= 0); nra.
Qed.

Lemma cauchy_schwarz u v : Rabs ⟨u, v⟩ <= norm u * norm v.
Proof.
  unfold norm. rewrite <- sqrt_mult_alt, <- sqrt_Rsqr_abs by apply inner_nonneg.
  apply sqrt_le_1_alt. unfold Rsqr. destruct (inner_nonneg v) as [positive | null].
  - generalize (inner_nonneg (⟨v, v⟩ ⊙ u ⊖ ⟨u, v⟩ ⊙ v)). expand. nra.
  - rewrite (inner_definite v) by easy. expand. lra.
Qed.

Lemma norm_triangle u v : norm (u ⊕ v) <= norm u + norm v.
Proof.
  pose proof (norm_nonneg u). pose proof (norm_nonneg v). apply norm_le; [lra |].
  expand. rewrite <- !norm_square.
  pose proof (cauchy_schwarz u v). pose proof (Rle_abs ⟨u, v⟩). lra.
Qed.

(** Every vector is its norm times a vector of the unit ball. *)
Lemma direction v : exists u, norm u <= 1 /\ v = norm v ⊙ u /\ u = / norm v ⊙ v.
Proof.
  exists (/ norm v ⊙ v). rewrite norm_scale. destruct (norm_nonneg v) as [positive | null].
  - rewrite Rabs_inv, Rabs_pos_eq, Rinv_l by lra. repeat split; [lra | vector_eq].
  - rewrite <- null. repeat split; [lra |].
    rewrite (inner_definite v) by (rewrite <- norm_square; nra). vector_eq.
Qed.

(** The sum of [c j ⊙ v j] over [j < k]. *)
Fixpoint combination k (c : nat -> R) (v : nat -> H) : H :=
  match k with O => zero | S k => combination k c v ⊕ c k ⊙ v k end.

Lemma inner_combination k c (v : nat -> H) w :
  ⟨combination k c v, w⟩ = Σ (j < k) c j * ⟨v j, w⟩.
Proof. induction k; simpl; expand; now rewrite ?IHk. Qed.

Lemma combination_square k c (v : nat -> H) :
  ⟨combination k c v, combination k c v⟩ = Σ (i < k) Σ (j < k) c i * c j * ⟨v i, v j⟩.
Proof.
  rewrite inner_combination. apply sum_ext; intros.
  rewrite inner_sym, inner_combination, <- sum_scale. apply sum_ext; intros. expand. ring.
Qed.

End Space.
