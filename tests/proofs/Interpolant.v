(** Theorem 2 of Kon and Plaskota: the interpolant is the projection, and is central and optimal. *)

From Bounds Require Export Problem.

Section Interpolant.
Context {P : Problem} (k : nat) (t : nat -> point P).
Implicit Types f g h : P.

(** M c = y, where y holds the samples of [f]. *)
Definition solves (c : nat -> R) f :=
  forall i, (i < k)%nat -> Σ (j < k) c j * ⟨K (t j), K (t i)⟩ = ⟨f, K (t i)⟩.

Definition interpolant f := projection k (neurons t) f.

Definition power_function x := distance k (neurons t) (K x).

Lemma interpolant_error f : f ⊖ interpolant f = residual k (neurons t) f.
Proof. unfold interpolant, projection. vector_eq. Qed.

Lemma interpolant_samples f : samples k t f = samples k t (interpolant f).
Proof. apply same_samples. rewrite interpolant_error. apply residual_orthogonal. Qed.

(** The system has a solution even if M is singular, and every solution gives the projection. *)
Theorem interpolant_is_projection f :
  (exists c, solves c f) /\
  (forall c, solves c f -> combination k c (neurons t) = interpolant f) /\
  orthogonal k (neurons t) (f ⊖ interpolant f) /\
  ⟨f, f⟩ = ⟨interpolant f, interpolant f⟩ + ⟨f ⊖ interpolant f, f ⊖ interpolant f⟩.
Proof.
  repeat split.
  - destruct (projection_span k (neurons t) f) as [c equal]. exists c. intros i below.
    rewrite <- (inner_combination k c (neurons t)), <- equal.
    generalize (residual_orthogonal k (neurons t) f i below). unfold projection, neurons.
    expand. lra.
  - intros c solved. apply projection_unique; [now exists c |]. intros i below. expand.
    rewrite inner_combination. unfold neurons. rewrite solved by easy. ring.
  - apply same_samples, interpolant_samples.
  - rewrite interpolant_error. apply energy_split.
Qed.

Lemma interpolant_same f g : samples k t f = samples k t g -> interpolant f = interpolant g.
Proof.
  intros same. symmetry. apply projection_unique; [apply projection_span |].
  apply same_samples. rewrite same. apply interpolant_samples.
Qed.

Lemma interpolant_in_ball f : norm (interpolant f) <= norm f.
Proof.
  apply sqrt_le_1_alt. rewrite (energy_split k (neurons t) f).
  pose proof (inner_nonneg (residual k (neurons t) f)). unfold interpolant. lra.
Qed.

(** The functions of the ball of radius [a] that agree with the samples of [f]. *)
Definition consistent a f h := norm h <= a /\ samples k t h = samples k t f.

(** If any [g] is within [eps] of all consistent functions, then so is the interpolant. *)
Theorem interpolant_is_central a f g eps :
  (forall h, consistent a f h -> error (h ⊖ g) <= eps) ->
  forall h, consistent a f h -> error (h ⊖ interpolant f) <= eps.
Proof.
  intros covers h [small same]. rewrite <- (interpolant_same h f same).
  destruct (interpolant_is_projection h) as (_ & _ & normal & energy).
  set (mirror := 2 ⊙ interpolant h ⊖ h).
  replace (h ⊖ interpolant h) with (/ 2 ⊙ (h ⊖ mirror)) by (unfold mirror; vector_eq).
  apply (error_middle _ _ g); apply covers; split; try easy.
  - eapply Rle_trans; [apply sqrt_le_1_alt | apply small]. revert energy. unfold mirror.
    expand. lra.
  - rewrite <- same. apply same_samples. intros j below. generalize (normal j below).
    unfold mirror. expand. lra.
Qed.

(** If any algorithm [phi] errs by at most [eps] on the ball, then so does interpolation. *)
Theorem interpolant_is_optimal a (phi : list R -> P) eps :
  (forall f, norm f <= a -> error (f ⊖ phi (samples k t f)) <= eps) ->
  forall f, norm f <= a -> error (f ⊖ interpolant f) <= eps.
Proof.
  intros works f small. apply (interpolant_is_central a f (phi (samples k t f))); [| easy].
  intros h [? <-]. auto.
Qed.

Lemma vanishing_value h x :
  orthogonal k (neurons t) h -> Rabs ⟨h, K x⟩ <= norm h * power_function x.
Proof. intros normal. rewrite <- (inner_residual _ _ _ _ normal). apply cauchy_schwarz. Qed.

Theorem interpolant_band a f x :
  norm f <= a ->
  Rabs ⟨f ⊖ interpolant f, K x⟩ <= sqrt (a * a - ⟨interpolant f, interpolant f⟩) * power_function x.
Proof.
  intros prior%norm_le_square. destruct (interpolant_is_projection f) as (_ & _ & normal & energy).
  eapply Rle_trans; [now apply vanishing_value |].
  apply Rmult_le_compat_r; [apply norm_nonneg | apply sqrt_le_1_alt; lra].
Qed.

Theorem power_function_attained x :
  exists f, norm f <= 1 /\ orthogonal k (neurons t) f /\ ⟨f, K x⟩ = power_function x.
Proof. apply worst_function. Qed.

End Interpolant.
