(** Theorems 3 and 4 and Corollary 1 of Kon and Plaskota, and the sharper root bound. *)

From Bounds Require Export Errors.
From Coq Require Import Classical Wf_nat.

Section Relations.
Context (P : Problem).
Implicit Types (f g : P) (t : nat -> point P).
Notation r := (r P).
Notation e1 := (e1 P).
Notation e2 := (e2 P).
Notation e_at := (e_at P).
Notation e := (e P).

Lemma interpolate n k t eps :
  (k <= n)%nat -> design_achieves P k t eps -> design_and_neurons_achieve P n k t eps.
Proof.
  intros enough works.
  apply (answer_from_samples k t (fun f g => norm f <= 1 -> network n g /\ error (f ⊖ g) <= eps)).
  intros f. exists (interpolant k t f). intros h <-%interpolant_same small. split.
  - apply (network_more k), (network_span k t), projection_span. easy.
  - rewrite interpolant_error. apply works; [| apply residual_orthogonal].
    eapply Rle_trans; [apply distance_le_norm | easy].
Qed.

(** Interpolate, then compress the interpolant. The two parts share an energy of 1. *)
Lemma compress n k t a b :
  neurons_achieve P n a -> design_achieves P k t b ->
  design_and_neurons_achieve P n k t (sqrt (a * a + b * b)).
Proof.
  intros few good.
  apply (answer_from_samples k t (fun f g => norm f <= 1 -> network n g /\ error (f ⊖ g) <= _)).
  intros f. destruct (neurons_scale P n a (interpolant k t f) few) as (g & ? & close).
  exists g. intros h same%interpolant_same small%norm_le_square. split; [easy |].
  rewrite <- same in close. destruct (interpolant_is_projection k t h) as (_ & _ & normal & energy).
  pose proof (error_via h (interpolant k t h) g). pose proof (design_scales P k t b _ good normal).
  rewrite energy, <- !norm_square in small.
  set (x := norm (interpolant k t h)) in *. set (y := norm (h ⊖ _)) in *.
  enough (x * a + y * b <= sqrt (a * a + b * b)) by lra.
  eapply Rle_trans; [apply sqrt_cauchy |]. unfold Rsqr.
  apply sqrt_le_1_alt in small. rewrite Rmult_1_r, sqrt_1 in small.
  pose proof (sqrt_pos (a * a + b * b)). nra.
Qed.

Lemma root_limit x a b :
  0 <= a -> 0 <= b -> (forall a' b', a < a' -> b < b' -> x <= sqrt (a' * a' + b' * b')) ->
  x <= sqrt (a * a + b * b).
Proof.
  intros ? ? close. apply le_by_slack; intros d ?.
  eapply Rle_trans; [apply (close (a + d / 2) (b + d / 2)); lra |].
  pose proof (sqrt_pos (a * a + b * b)). pose proof (sqrt_sqrt (a * a + b * b) ltac:(nra)).
  set (s := sqrt (a * a + b * b)) in *. assert (a <= s /\ b <= s) as [] by (split; nra).
  rewrite <- (sqrt_square (s + d)) by lra. apply sqrt_le_1_alt. nra.
Qed.

Lemma root_le_sum a b : 0 <= a -> 0 <= b -> sqrt (a * a + b * b) <= a + b.
Proof. intros. rewrite <- (sqrt_square (a + b)) by lra. apply sqrt_le_1_alt. nra. Qed.

Theorem root_bound_at n k t : e_at n k t <= sqrt (e1 n * e1 n + r k t * r k t).
Proof.
  apply root_limit; try now apply inf_nonneg. intros.
  apply inf_le, compress; auto; now apply above_inf.
Qed.

Theorem root_bound n k : e n k <= sqrt (e1 n * e1 n + e2 k * e2 k).
Proof.
  apply root_limit; try now apply inf_nonneg. intros a b ? above.
  apply above_inf, samples_need_design in above as [t ?]; [| easy].
  apply inf_le, (design_is_method P n k t), compress; auto. now apply above_inf.
Qed.

(** Adapting the points to the values gains nothing. *)
Theorem e2_is_best_design k : is_inf (fun x => exists t, x = r k t) (e2 k).
Proof.
  split.
  - intros x [t ->]. apply inf_subset; auto. intros.
    now apply (both_need_samples P k), (design_is_method P k k t), interpolate.
  - intros b below. apply le_inf; [easy |]. intros x [t ?]%samples_need_design.
    apply Rle_trans with (r k t); [eauto | now apply inf_le].
Qed.

Theorem theorem_4b_at n k t : Rmax (e1 n) (r k t) <= e_at n k t <= e1 n + r k t.
Proof.
  split.
  - apply Rmax_lub; apply inf_subset;
      eauto using both_need_design, both_need_neurons, design_is_method.
  - eapply Rle_trans; [apply root_bound_at | apply root_le_sum; now apply inf_nonneg].
Qed.

Theorem theorem_4b n k : Rmax (e1 n) (e2 k) <= e n k <= e1 n + e2 k.
Proof.
  split.
  - apply Rmax_lub; apply inf_subset; eauto using both_need_samples, both_need_neurons.
  - eapply Rle_trans; [apply root_bound | apply root_le_sum; now apply inf_nonneg].
Qed.

Theorem e1_decreases n m : (n <= m)%nat -> e1 m <= e1 n.
Proof.
  intros. apply inf_subset; auto. intros x works f (g & ? & ?)%works. eauto using network_more.
Qed.

Theorem e2_decreases k l : (k <= l)%nat -> e2 l <= e2 k.
Proof.
  intros more. apply inf_subset; auto. intros x works. induction more as [| l _ [m ?]]; [easy |].
  now exists (Sample l (some_point P) (fun _ => m)).
Qed.

Theorem e_le_e2_min n k : e n k <= e2 (Nat.min n k).
Proof.
  apply le_inf; [easy |]. intros x [t works]%samples_need_design.
  apply inf_le, (design_is_method P n k t); [easy |].
  destruct (interpolate n (Nat.min n k) t x (Nat.le_min_l n k) works) as [phi good].
  apply (answer_from_samples k t (fun f g => norm f <= 1 -> network n g /\ error (f ⊖ g) <= x)).
  intros f. exists (phi (samples (Nat.min n k) t f)). intros h same%same_samples.
  replace (samples _ t f) with (samples (Nat.min n k) t h); [apply good |].
  apply same_samples. intros j ?. apply same. lia.
Qed.

Lemma e_eq_e2 n k : (k <= n)%nat -> e n k = e2 k.
Proof.
  intros. pose proof (e_le_e2_min n k) as upper. rewrite Nat.min_r in upper by easy.
  pose proof (theorem_4b n k). pose proof (Rmax_r (e1 n) (e2 k)). lra.
Qed.

Theorem e1_le_e2 k : e1 k <= e2 k.
Proof.
  pose proof (theorem_4b k k). pose proof (Rmax_l (e1 k) (e2 k)).
  pose proof (e_eq_e2 k k (le_n k)). lra.
Qed.

Theorem width_le_e2 k : width P k <= e2 k.
Proof. apply inf_subset; auto. intros x [t ?]%samples_need_design. now exists (neurons t). Qed.

Theorem theorem_4a n k t :
  (k <= n)%nat ->
  e1 n <= e_at n k t /\ e_at n k t = r k t /\ e1 n <= e1 k <= e n k /\ e n k = e2 k.
Proof.
  intros. rewrite e_eq_e2 by easy. pose proof (theorem_4b_at n k t).
  pose proof (Rmax_l (e1 n) (r k t)). pose proof (Rmax_r (e1 n) (r k t)).
  assert (e_at n k t <= r k t) by (apply inf_subset; auto using interpolate).
  repeat split; auto using e1_decreases, e1_le_e2; lra.
Qed.

(** The paper leaves out that [phi] must stay in the ball. The interpolant does. *)
Theorem theorem_3 n k t (approximate : P -> P) (phi : list R -> P) C1 C2 :
  0 <= C1 -> 0 <= C2 ->
  (forall f, norm f <= 1 -> network n (approximate f) /\ error (f ⊖ approximate f) <= C1 * e1 n) ->
  (forall f, norm f <= 1 ->
     norm (phi (samples k t f)) <= 1 /\ error (f ⊖ phi (samples k t f)) <= C2 * r k t) ->
  forall f, norm f <= 1 ->
    let g := approximate (phi (samples k t f)) in
    network n g /\ error (f ⊖ g) <= (C1 + C2) * e_at n k t.
Proof.
  intros ? ? second first f [[? ?]%second ?]%first g. split; [easy |].
  pose proof (error_via f (phi (samples k t f)) g). destruct (theorem_4b_at n k t).
  pose proof (Rmax_l (e1 n) (r k t)). pose proof (Rmax_r (e1 n) (r k t)). unfold g in *. nra.
Qed.

(** n(ε) is [least e1 ε], and k(ε) is [least e2 ε]. *)
Definition least (errs : nat -> R) eps n :=
  errs n <= eps /\ forall m, errs m <= eps -> (n <= m)%nat.

Lemma least_below errs eps k : errs k <= eps -> exists n, least errs eps n /\ (n <= k)%nat.
Proof.
  intros. destruct (dec_inh_nat_subset_has_unique_least_element (fun n => errs n <= eps))
    as (n & [? ?] & _); eauto using classic.
  exists n. unfold least. auto.
Qed.

Theorem neurons_le_samples eps k : least e2 eps k -> exists n, least e1 eps n /\ (n <= k)%nat.
Proof. intros [? _]. apply least_below. pose proof (e1_le_e2 k). lra. Qed.

Theorem corollary_1_necessary eps n k :
  e n k <= eps ->
  (exists n', least e1 eps n' /\ (n' <= n)%nat) /\ exists k', least e2 eps k' /\ (k' <= k)%nat.
Proof.
  pose proof (theorem_4b n k). pose proof (Rmax_l (e1 n) (e2 k)). pose proof (Rmax_r (e1 n) (e2 k)).
  split; apply least_below; lra.
Qed.

Theorem corollary_1_sufficient eps n k :
  least e1 (eps / 2) n -> least e2 (eps / 2) k -> e n k <= eps.
Proof. intros [? _] [? _]. pose proof (theorem_4b n k). lra. Qed.

Theorem root_sufficient eps n k :
  least e1 (eps / sqrt 2) n -> least e2 (eps / sqrt 2) k -> e n k <= eps.
Proof.
  intros [? _] [? _]. assert (0 <= e1 n /\ 0 <= e2 k) as [] by (split; now apply inf_nonneg).
  pose proof Rlt_sqrt2_0. replace eps with (sqrt 2 * (eps / sqrt 2)) by (field; lra).
  rewrite <- (sqrt_square (eps / sqrt 2)), <- sqrt_mult_alt by lra.
  eapply Rle_trans; [apply root_bound | apply sqrt_le_1_alt; nra].
Qed.

End Relations.
