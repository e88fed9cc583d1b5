(** Bounds that hold for any weights and coefficients, so that those need no verified solve.

    [K x] represents the value at [x]: f(x) is ⟨f, K x⟩, and the kernel is ⟨K x, K y⟩. The samples
    are at [t j] for [j < k]. The functional [g] is [K x] for a value, or a derivative of it. *)

From Bounds Require Import Projection Euclid.

Section Band.
Context {H : Space} {D : Type} (K : D -> H) (k : nat) (t : nat -> D).
Notation neurons := (fun j => K (t j)).
Notation M i j := ⟨K (t i), K (t j)⟩.

Definition Q (u : nat -> R) (g : H) :=
  ⟨g, g⟩ - 2 * (Σ (j < k) u j * ⟨K (t j), g⟩) + Σ (i < k) Σ (j < k) u i * u j * M i j.

Lemma Q_square u g : Q u g = ⟨g ⊖ combination k u neurons, g ⊖ combination k u neurons⟩.
Proof.
  unfold Q. rewrite <- (combination_square k u neurons), <- (inner_combination k u neurons).
  expand. ring.
Qed.

Theorem power_function_le_Q u g : distance k neurons g <= sqrt (Q u g).
Proof. rewrite Q_square. apply distance_least. now exists u. Qed.

Theorem power_function_eq_Q g : exists u, distance k neurons g = sqrt (Q u g).
Proof.
  destruct (projection_span k neurons g) as [u best]. exists u.
  now rewrite Q_square, distance_attained, best.
Qed.

Lemma exact_estimate u f g :
  Rabs (⟨f, g⟩ - Σ (j < k) u j * ⟨K (t j), f⟩) <= norm f * sqrt (Q u g).
Proof.
  rewrite Q_square, <- (inner_combination k u neurons).
  eapply Rle_trans; [right | apply cauchy_schwarz]. f_equal. expand. ring.
Qed.

(** The data are [y]. [slack u] bounds uᵀη for the noise η: it is δ times the dual norm of [u]. *)
Definition noise_within (slack : (nat -> R) -> R) (f : H) (y : nat -> R) :=
  forall u, Rabs (Σ (j < k) u j * (y j - ⟨K (t j), f⟩)) <= slack u.

Theorem bounded_noise f y delta :
  (forall j, (j < k)%nat -> Rabs (y j - ⟨K (t j), f⟩) <= delta) ->
  noise_within (fun u => delta * Σ (j < k) Rabs (u j)) f y.
Proof.
  intros small u. rewrite <- sum_scale. eapply Rle_trans; [apply sum_abs | apply sum_le].
  intros j ?%small. rewrite Rabs_mult. pose proof (Rabs_pos (u j)). nra.
Qed.

(** Noise in an ellipsoid: η = L ξ with ‖ξ‖₂ ≤ δ, which is ηᵀΣ⁻¹η ≤ δ² for Σ = L Lᵀ. *)
Theorem ellipsoid_noise f y delta (L : nat -> nat -> R) xi :
  (forall j, (j < k)%nat -> y j - ⟨K (t j), f⟩ = Σ (l < k) L j l * xi l) ->
  norm (tuple k xi) <= delta ->
  noise_within (fun u => delta * norm (tuple k (fun l => Σ (j < k) u j * L j l))) f y.
Proof.
  intros noise small u. set (image := tuple k (fun l => _)).
  replace (sum k _) with ⟨tuple k xi, image⟩.
  - eapply Rle_trans; [apply cauchy_schwarz | auto using Rmult_le_compat_r, norm_nonneg].
  - unfold image. rewrite euclid_inner.
    erewrite sum_ext by (intros; symmetry; apply sum_scale). rewrite sum_swap.
    apply sum_ext; intros j below. rewrite noise, <- sum_scale by easy. apply sum_ext; intros. ring.
Qed.

Lemma weighted_difference (u x y : nat -> R) :
  Σ (j < k) u j * (x j - y j) = Σ (j < k) u j * x j - Σ (j < k) u j * y j.
Proof. rewrite <- sum_minus. apply sum_ext; intros. ring. Qed.

Theorem noisy_estimate slack a f y u g :
  norm f <= a -> noise_within slack f y ->
  Rabs (⟨f, g⟩ - Σ (j < k) u j * y j) <= a * sqrt (Q u g) + slack u.
Proof.
  intros prior noise. specialize (noise u). rewrite weighted_difference in noise.
  pose proof (exact_estimate u f g).
  pose proof (Rmult_le_compat_r _ _ _ (sqrt_pos (Q u g)) prior). abs_lra.
Qed.

(** A negative [s2] therefore refutes the prior. *)
Theorem band slack a f y c u g :
  norm f <= a -> noise_within slack f y ->
  let q := combination k c neurons in
  let s2 := a * a - 2 * (Σ (j < k) c j * y j) + 2 * slack c
            + Σ (i < k) Σ (j < k) c i * c j * M i j in
  let rho i := y i - Σ (j < k) c j * M j i in
  0 <= s2 /\
  Rabs (⟨f, g⟩ - ⟨q, g⟩ - Σ (i < k) u i * rho i) <= sqrt s2 * sqrt (Q u g) + slack u.
Proof.
  intros prior%norm_le_square noise q s2 rho.
  assert (energy : ⟨f ⊖ q, f ⊖ q⟩ <= s2).
  { generalize (noise c). unfold s2. rewrite weighted_difference.
    rewrite <- (combination_square k c neurons), <- (inner_combination k c neurons).
    fold q. expand. intros. abs_lra. }
  split; [pose proof (inner_nonneg (f ⊖ q)); lra |].
  replace (⟨f, g⟩ - ⟨q, g⟩) with ⟨f ⊖ q, g⟩ by (expand; ring).
  assert (shifted : noise_within slack (f ⊖ q) rho).
  { intros w. erewrite sum_ext; [apply (noise w) |]. intros i _. unfold rho.
    rewrite <- (inner_combination k c neurons). fold q. expand. ring. }
  exact (noisy_estimate slack (sqrt s2) _ _ u g (sqrt_le_1_alt _ _ energy) shifted).
Qed.

End Band.
