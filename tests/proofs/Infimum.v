(** The infimum of a set of achievable errors. *)

From Bounds Require Export Sums.
From Coq Require Import ClassicalEpsilon.

Definition is_inf (S : R -> Prop) m :=
  (forall x, S x -> m <= x) /\ forall b, (forall x, S x -> b <= x) -> b <= m.

Definition inf S := epsilon (inhabits 0) (is_inf S).

Record errors (S : R -> Prop) : Prop := {
  errors_some : exists x, S x;
  errors_nonneg : forall x, S x -> 0 <= x;
  errors_upward : forall x y, S x -> x <= y -> S y;
}.

Section Infimum.
Context {S : R -> Prop} (proper : errors S).

Lemma inf_is_inf : is_inf S (inf S).
Proof.
  unfold inf. apply epsilon_spec. destruct proper as [[some ?] nonneg _].
  destruct (completeness (fun x => S (- x))) as (m & above & least).
  - exists 0. intros x ?%nonneg. lra.
  - exists (- some). now rewrite Ropp_involutive.
  - exists (- m). split.
    + intros x ?. enough (- x <= m) by lra. apply above. now rewrite Ropp_involutive.
    + intros b below. enough (m <= - b) by lra. apply least. intros x ?%below. lra.
Qed.

Lemma inf_le x : S x -> inf S <= x.
Proof. apply inf_is_inf. Qed.

Lemma le_inf b : (forall x, S x -> b <= x) -> b <= inf S.
Proof. apply inf_is_inf. Qed.

Lemma inf_nonneg : 0 <= inf S.
Proof. apply le_inf, proper. Qed.

Lemma above_inf y : inf S < y -> S y.
Proof.
  intros above. apply NNPP. intros outside. apply (Rlt_not_le _ _ above), le_inf. intros x inside.
  apply Rnot_lt_le. intros ?%Rlt_le. now apply outside, (errors_upward S proper x).
Qed.

End Infimum.

Lemma inf_subset S T : errors S -> errors T -> (forall x, T x -> S x) -> inf S <= inf T.
Proof. intros. apply le_inf; auto using inf_le. Qed.

Lemma le_by_slack x y : (forall d, 0 < d -> x <= y + d) -> x <= y.
Proof. intros close. apply Rnot_lt_le. intro. specialize (close ((x - y) / 2)). lra. Qed.
