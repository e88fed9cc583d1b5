(** An instance of [Space]: n-tuples of real numbers, with the usual product. *)

From Bounds Require Export Space.

Definition origin : Space.
Proof.
  refine (Build_Space unit tt (fun _ _ => tt) (fun _ _ => tt) (fun _ _ => 0) _ _ _ _ _ _);
    try (intros; lra).
  now intros [] [].
Defined.

Definition with_axis (H : Space) : Space.
Proof.
  refine (Build_Space (H * R) (zero, 0)
    (fun u v => (fst u ⊕ fst v, snd u + snd v)) (fun c u => (c ⊙ fst u, c * snd u))
    (fun u v => ⟨fst u, fst v⟩ + snd u * snd v) _ _ _ _ _ _);
    try (intros; simpl; expand; ring).
  - intros [u x]; simpl. pose proof (inner_nonneg u). nra.
  - intros [u x] [v y] same. f_equal.
    + apply inner_determines; intro w. specialize (same (w, 0)). simpl in same. lra.
    + generalize (same (zero, 1)). simpl. expand. lra.
Defined.

Fixpoint euclid n : Space := match n with O => origin | S n => with_axis (euclid n) end.

Fixpoint tuple n (x : nat -> R) : euclid n :=
  match n with O => tt | S n => (tuple n x, x n) end.

Theorem euclid_inner n x y : ⟨tuple n x, tuple n y⟩ = Σ (i < n) x i * y i.
Proof. induction n; simpl; now rewrite ?IHn. Qed.

Lemma tuple_ext n x y : (forall i, (i < n)%nat -> x i = y i) -> tuple n x = tuple n y.
Proof. induction n; simpl; intros; f_equal; auto. Qed.

Lemma coordinates n (v : euclid n) : exists x, v = tuple n x.
Proof.
  induction n; [exists (fun _ => 0); now destruct v |].
  destruct v as [v last], (IHn v) as [x ->].
  exists (fun i => if Nat.eqb i n then last else x i). simpl. rewrite Nat.eqb_refl. f_equal.
  apply tuple_ext; intros. destruct (Nat.eqb_spec i n); [lia | easy].
Qed.
