(** Finite sums of real numbers. *)

From Coq Require Export Reals Lra Lia Psatz.
Open Scope R_scope.

Fixpoint sum (n : nat) (f : nat -> R) : R :=
  match n with O => 0 | S n => sum n f + f n end.

Notation "'Σ' ( i < n ) x" := (sum n (fun i => x))
  (at level 45, i name, n at level 60, x at level 45).

Lemma sum_le n f g : (forall i, (i < n)%nat -> f i <= g i) -> sum n f <= sum n g.
Proof. induction n; simpl; intros; [lra | apply Rplus_le_compat; auto]. Qed.

Lemma sum_ext n f g : (forall i, (i < n)%nat -> f i = g i) -> sum n f = sum n g.
Proof. induction n; simpl; intros; f_equal; auto. Qed.

Lemma sum_const n c : Σ (i < n) c = INR n * c.
Proof. induction n; [simpl | rewrite S_INR; simpl]; lra. Qed.

Lemma sum_plus n f g : Σ (i < n) (f i + g i) = sum n f + sum n g.
Proof. induction n; simpl; lra. Qed.

Lemma sum_minus n f g : Σ (i < n) (f i - g i) = sum n f - sum n g.
Proof. induction n; simpl; lra. Qed.

Lemma sum_scale n c f : Σ (i < n) c * f i = c * sum n f.
Proof. induction n; simpl; nra. Qed.

Lemma sum_swap n m (f : nat -> nat -> R) :
  Σ (i < n) Σ (j < m) f i j = Σ (j < m) Σ (i < n) f i j.
Proof.
  induction n; simpl; [rewrite sum_const; ring | now rewrite sum_plus, IHn].
Qed.

Lemma sum_abs n f : Rabs (sum n f) <= Σ (i < n) Rabs (f i).
Proof.
  induction n; simpl; [rewrite Rabs_R0; lra |].
  pose proof (Rabs_triang (sum n f) (f n)). lra.
Qed.

Lemma sum_product n f g : sum n f * sum n g = Σ (i < n) Σ (j < n) f i * g j.
Proof.
  rewrite Rmult_comm, <- sum_scale. apply sum_ext; intros. rewrite sum_scale. ring.
Qed.

Lemma sum_diagonal n i f :
  (i < n)%nat -> Σ (j < n) (if Nat.eqb i j then f j else 0) = f i.
Proof.
  induction n; simpl; intros; [lia |]. destruct (Nat.eqb_spec i n) as [-> |].
  - rewrite (sum_ext _ _ (fun _ => 0)), sum_const; [ring |].
    intros j ?. destruct (Nat.eqb_spec n j); [lia | easy].
  - rewrite IHn by lia. ring.
Qed.

(** Proves linear inequalities with absolute values. *)
Ltac abs_lra := unfold Rabs in *; repeat destruct Rcase_abs; lra.
