(** The least worst-case errors on the unit ball. Each is the infimum of what can be achieved. *)

From Bounds Require Export Interpolant Infimum.

Section Errors.
Context (P : Problem).
Implicit Types (f g : P) (t : nat -> point P).

Definition design_achieves k t eps :=
  forall f, norm f <= 1 -> orthogonal k (neurons t) f -> error f <= eps.

Definition functionals_achieve k eps :=
  exists v, forall f, norm f <= 1 -> orthogonal k v f -> error f <= eps.

Definition neurons_achieve n eps :=
  forall f, norm f <= 1 -> exists g, network n g /\ error (f ⊖ g) <= eps.

Definition samples_achieve k eps :=
  exists m : method k, forall f, norm f <= 1 -> error (f ⊖ run m f) <= eps.

Definition design_and_neurons_achieve n k t eps :=
  exists phi, forall f, norm f <= 1 ->
    network n (phi (samples k t f)) /\ error (f ⊖ phi (samples k t f)) <= eps.

Definition both_achieve n k eps :=
  exists m : method k, forall f, norm f <= 1 -> network n (run m f) /\ error (f ⊖ run m f) <= eps.

(** r(X), e1(n), e2(k), e(n, X), e(n, k) and the Gelfand width. *)
Definition r k t := inf (design_achieves k t).
Definition e1 n := inf (neurons_achieve n).
Definition e2 k := inf (samples_achieve k).
Definition e_at n k t := inf (design_and_neurons_achieve n k t).
Definition e n k := inf (both_achieve n k).
Definition width k := inf (functionals_achieve k).

Lemma design_is_method n k t eps : design_and_neurons_achieve n k t eps -> both_achieve n k eps.
Proof.
  intros [phi works]. destruct (fixed_method k t phi) as [m runs].
  exists m. intros f. rewrite runs. apply works.
Qed.

Lemma both_need_neurons n k eps : both_achieve n k eps -> neurons_achieve n eps.
Proof. intros [m works] f small. exists (run m f). auto. Qed.

Lemma both_need_samples n k eps : both_achieve n k eps -> samples_achieve k eps.
Proof. intros [m works]. exists m. intros. now apply works. Qed.

Lemma blind_error k t (answer : P -> P) eps :
  (forall f, orthogonal k (neurons t) f -> answer f = answer zero) ->
  (forall f, norm f <= 1 -> error (f ⊖ answer f) <= eps) -> design_achieves k t eps.
Proof.
  intros blind works f small normal. replace f with (/ 2 ⊙ (f ⊖ -1 ⊙ f)) by vector_eq.
  apply (error_middle _ _ (answer zero)); [rewrite <- (blind f); auto |].
  rewrite <- (blind (-1 ⊙ f)).
  - apply works. rewrite norm_scale, Rabs_left; lra.
  - intros j ?. rewrite inner_scale_l, normal by easy. ring.
Qed.

Lemma samples_need_design k eps : samples_achieve k eps -> exists t, design_achieves k t eps.
Proof.
  intros [m works]. destruct (blind_design k m) as [t blind].
  exists t. now apply (blind_error k t (run m)).
Qed.

Lemma both_need_design n k t eps : design_and_neurons_achieve n k t eps -> design_achieves k t eps.
Proof.
  intros [phi works]. apply (blind_error k t (fun f => phi (samples k t f))); [| apply works].
  intros f ?. f_equal. apply same_samples. now replace (f ⊖ zero) with f by vector_eq.
Qed.

Lemma answer_zero n k t : exists eps, design_and_neurons_achieve n k t eps.
Proof.
  destruct (error_bounded P) as [bound bounded]. exists bound, (fun _ => zero). intros f ?.
  replace (f ⊖ zero) with f by vector_eq. auto using network_zero.
Qed.

(** Each of the sets has an infimum. *)

Let zero_in_ball : norm (zero : P) <= 1.
Proof. rewrite norm_zero. lra. Qed.

Lemma r_errors k t : errors (design_achieves k t).
Proof.
  split.
  - destruct (answer_zero 0 k t). eauto using both_need_design.
  - intros x works. eapply Rle_trans; [apply (@error_nonneg P) | apply (works _ zero_in_ball)].
    intros j _. apply inner_zero_l.
  - intros x y works ? f ? ?. apply Rle_trans with x; auto.
Qed.

Lemma width_errors k : errors (functionals_achieve k).
Proof.
  split.
  - destruct (errors_some _ (r_errors k (fun _ => some_point P))) as [x works].
    exists x. eexists. apply works.
  - intros x [v works]. eapply Rle_trans; [apply (@error_nonneg P) | apply (works _ zero_in_ball)].
    intros j _. apply inner_zero_l.
  - intros x y [v works] ?. exists v. intros. apply Rle_trans with x; auto.
Qed.

Lemma e1_errors n : errors (neurons_achieve n).
Proof.
  split.
  - destruct (answer_zero n 0 (fun _ => some_point P)).
    eauto using both_need_neurons, design_is_method.
  - intros x works. destruct (works _ zero_in_ball) as (g & _ & ?).
    eauto using Rle_trans, (@error_nonneg P).
  - intros x y works ? f (g & ? & ?)%works. exists g. split; [easy | lra].
Qed.

Lemma e2_errors k : errors (samples_achieve k).
Proof.
  split.
  - destruct (answer_zero 0 k (fun _ => some_point P)).
    eauto using both_need_samples, design_is_method.
  - intros x [t ?]%samples_need_design. now apply (r_errors k t).
  - intros x y [m works] ?. exists m. intros f ?%works. lra.
Qed.

Lemma e_errors n k : errors (both_achieve n k).
Proof.
  split.
  - destruct (answer_zero n k (fun _ => some_point P)). eauto using design_is_method.
  - intros x ?%both_need_neurons. now apply (e1_errors n).
  - intros x y [m works] ?. exists m. intros f []%works. split; [easy | lra].
Qed.

Lemma e_at_errors n k t : errors (design_and_neurons_achieve n k t).
Proof.
  split.
  - apply answer_zero.
  - intros x ?%design_is_method. now apply (e_errors n k).
  - intros x y [phi works] ?. exists phi. intros f []%works. split; [easy | lra].
Qed.

(** Errors are proportional to the radius. *)

Lemma design_scales k t eps f :
  design_achieves k t eps -> orthogonal k (neurons t) f -> error f <= norm f * eps.
Proof.
  intros works normal. destruct (direction f) as (u & small & scaled & unit).
  rewrite scaled at 1. rewrite error_scale, Rabs_pos_eq by apply norm_nonneg.
  apply Rmult_le_compat_l; [apply norm_nonneg | apply works; [easy |]].
  intros j ?. rewrite unit, inner_scale_l, normal by easy. ring.
Qed.

Lemma neurons_scale n eps f :
  neurons_achieve n eps -> exists g, network n g /\ error (f ⊖ g) <= norm f * eps.
Proof.
  intros works. destruct (direction f) as (u & (g & ? & ?)%works & scaled & _).
  exists (norm f ⊙ g). split; [now apply network_scale |]. rewrite scaled at 1.
  replace (norm f ⊙ u ⊖ norm f ⊙ g) with (norm f ⊙ (u ⊖ g)) by vector_eq.
  rewrite error_scale, Rabs_pos_eq; auto using Rmult_le_compat_l, norm_nonneg.
Qed.

End Errors.

#[export] Hint Resolve r_errors e1_errors e2_errors e_errors e_at_errors width_errors : core.
