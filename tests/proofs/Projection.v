(** Orthogonal projection on the span of k vectors, which may be dependent. *)

From Bounds Require Export Space.

Section Projection.
Context {H : Space}.
Implicit Types (f g p : H) (v : nat -> H).

Definition span k v f := exists c, f = combination k c v.

Definition orthogonal k v f := forall j, (j < k)%nat -> ⟨f, v j⟩ = 0.

Lemma span_zero k v : span k v zero.
Proof. exists (fun _ => 0). induction k; simpl; [| rewrite <- IHk]; vector_eq. Qed.

Lemma span_linear k v a b f g : span k v f -> span k v g -> span k v (a ⊙ f ⊕ b ⊙ g).
Proof.
  intros [c ->] [d ->]. exists (fun j => a * c j + b * d j).
  induction k; simpl; [| rewrite <- IHk]; vector_eq.
Qed.

Lemma span_extend k v a f : span k v f -> span (S k) v (f ⊕ a ⊙ v k).
Proof.
  intros [c ->]. exists (fun j => if Nat.eqb j k then a else c j).
  simpl. rewrite Nat.eqb_refl. f_equal. apply inner_determines; intro.
  rewrite !inner_combination. apply sum_ext; intros. destruct (Nat.eqb_spec i k); [lia | easy].
Qed.

Lemma orthogonal_span k v f p : orthogonal k v f -> span k v p -> ⟨f, p⟩ = 0.
Proof.
  intros normal [c ->]. rewrite inner_sym, inner_combination.
  rewrite (sum_ext _ _ (fun _ => 0)), sum_const; [ring |].
  intros. rewrite inner_sym, normal by easy. ring.
Qed.

(** What Gram and Schmidt's process leaves of [f]. *)
Fixpoint residual k v f : H :=
  match k with
  | O => f
  | S k => let e := residual k v (v k) in residual k v f ⊕ (- ⟨f, e⟩ / ⟨e, e⟩) ⊙ e
  end.

Definition projection k v f := f ⊖ residual k v f.

(** The distance from [f] to the span: see [distance_least] and [distance_attained]. *)
Definition distance k v f := norm (residual k v f).

Lemma projection_span k v f : span k v (projection k v f).
Proof.
  unfold projection. revert f. induction k; intros; cbn [residual].
  - exists (fun _ => 0). simpl. vector_eq.
  - set (a := - _ / _).
    generalize (span_extend k v (- a) _ (span_linear k v 1 a _ _ (IHk f) (IHk (v k)))).
    intros [c equal]. exists c. rewrite <- equal. vector_eq.
Qed.

Lemma inner_residual k v f g : orthogonal k v g -> ⟨g, residual k v f⟩ = ⟨g, f⟩.
Proof.
  intros normal. generalize (orthogonal_span _ _ _ _ normal (projection_span k v f)).
  unfold projection. expand. lra.
Qed.

Lemma residual_orthogonal k v f : orthogonal k v (residual k v f).
Proof.
  revert f. induction k; intros f j below; [lia |]. simpl. set (e := residual k v (v k)).
  rewrite inner_add_l, inner_scale_l. destruct (Nat.eq_dec j k) as [-> |].
  - rewrite <- (inner_residual k v (v k) e), <- (inner_residual k v (v k) (residual k v f))
      by apply IHk.
    fold e. rewrite (inner_sym _ e), inner_residual by apply IHk.
    destruct (Req_dec ⟨e, e⟩ 0) as [null |]; [rewrite (inner_definite e null) |]; expand.
    + ring.
    + now field.
  - unfold e. rewrite (IHk f j), (IHk (v k) j) by lia. ring.
Qed.

Lemma pythagoras k v f p :
  span k v p ->
  ⟨f ⊖ p, f ⊖ p⟩ =
  ⟨residual k v f, residual k v f⟩ + ⟨projection k v f ⊖ p, projection k v f ⊖ p⟩.
Proof.
  intros inside.
  generalize (orthogonal_span _ _ _ _ (residual_orthogonal k v f) inside),
    (inner_residual k v f _ (residual_orthogonal k v f)).
  unfold projection. expand. lra.
Qed.

Lemma energy_split k v f :
  ⟨f, f⟩ = ⟨projection k v f, projection k v f⟩ + ⟨residual k v f, residual k v f⟩.
Proof. generalize (pythagoras k v f _ (span_zero k v)). expand. lra. Qed.

Lemma projection_unique k v f p :
  span k v p -> orthogonal k v (f ⊖ p) -> p = projection k v f.
Proof.
  intros inside normal. assert (null : projection k v f ⊖ p = zero).
  { apply inner_definite.
    generalize (pythagoras k v f p inside), (orthogonal_span _ _ _ _ normal inside),
      (orthogonal_span _ _ _ _ normal (projection_span k v f)),
      (orthogonal_span _ _ _ _ (residual_orthogonal k v f) inside),
      (orthogonal_span _ _ _ _ (residual_orthogonal k v f) (projection_span k v f)).
    unfold projection. expand. lra. }
  transitivity (p ⊕ zero); [| rewrite <- null]; vector_eq.
Qed.

Lemma distance_least k v f p : span k v p -> distance k v f <= norm (f ⊖ p).
Proof.
  intros inside. apply sqrt_le_1_alt. rewrite (pythagoras k v f p inside).
  pose proof (inner_nonneg (projection k v f ⊖ p)). lra.
Qed.

Lemma distance_attained k v f : distance k v f = norm (f ⊖ projection k v f).
Proof. unfold distance, projection. f_equal. vector_eq. Qed.

Lemma distance_le_norm k v f : distance k v f <= norm f.
Proof.
  replace f with (f ⊖ zero) at 2 by vector_eq. apply distance_least, span_zero.
Qed.

Lemma worst_function k v g : exists f, norm f <= 1 /\ orthogonal k v f /\ ⟨f, g⟩ = distance k v g.
Proof.
  unfold distance. pose proof (residual_orthogonal k v g) as normal.
  pose proof (inner_residual _ _ g _ normal) as value.
  set (e := residual k v g) in *.
  destruct (direction e) as (f & small & _ & ->). exists (/ norm e ⊙ e). repeat split; [easy | |].
  - intros j below. rewrite inner_scale_l, normal by easy. ring.
  - rewrite inner_scale_l, <- value, <- norm_square.
    destruct (Req_dec (norm e) 0) as [-> |]; [ring | now field].
Qed.

Lemma residual_linear k v a b f g :
  residual k v (a ⊙ f ⊕ b ⊙ g) = a ⊙ residual k v f ⊕ b ⊙ residual k v g.
Proof. induction k; simpl; [easy |]. rewrite IHk. unfold Rdiv. vector_eq. Qed.

Lemma residual_scale k v a f : residual k v (a ⊙ f) = a ⊙ residual k v f.
Proof.
  replace (a ⊙ f) with (a ⊙ f ⊕ 0 ⊙ f) by vector_eq. rewrite residual_linear. vector_eq.
Qed.

Lemma residual_span k v f : span k v f -> residual k v f = zero.
Proof.
  intros inside. apply inner_definite. rewrite inner_residual by apply residual_orthogonal.
  apply (orthogonal_span k v); [apply residual_orthogonal | easy].
Qed.

Lemma span_member k v j : (j < k)%nat -> span k v (v j).
Proof.
  intros below. exists (fun i => if Nat.eqb j i then 1 else 0). apply inner_determines; intro w.
  rewrite inner_combination, <- (sum_diagonal k j (fun i => ⟨v i, w⟩)) by easy.
  apply sum_ext; intros. destruct (Nat.eqb j i); ring.
Qed.

(** The orthonormal basis of the span, with a zero for each dependent vector. *)
Definition basis v j := / distance j v (v j) ⊙ residual j v (v j).

Lemma basis_norm v j : ⟨basis v j, basis v j⟩ <= 1.
Proof.
  destruct (direction (residual j v (v j))) as (u & small%norm_le_square & _ & ->).
  unfold basis, distance. lra.
Qed.

Lemma parseval k v f :
  Σ (j < k) ⟨f, basis v j⟩ ^ 2 = ⟨f, f⟩ - ⟨residual k v f, residual k v f⟩.
Proof.
  induction k; cbn [sum residual]; [ring |]. rewrite IHk. unfold basis, distance.
  pose proof (inner_residual k v f _ (residual_orthogonal k v (v k))) as same.
  set (e := residual k v (v k)) in *. rewrite !(inner_sym e) in same.
  destruct (Req_dec ⟨e, e⟩ 0) as [null | proper].
  - rewrite (inner_definite e null). expand. ring.
  - expand. rewrite same. rewrite <- (norm_square e) in *. field. nra.
Qed.

Lemma bessel k v f : Σ (j < k) ⟨f, basis v j⟩ ^ 2 <= ⟨f, f⟩.
Proof. rewrite parseval. pose proof (inner_nonneg (residual k v f)). lra. Qed.

End Projection.
