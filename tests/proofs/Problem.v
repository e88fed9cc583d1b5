(** The setting of Kon and Plaskota: a kernel's space, a norm for errors, samples and networks. *)

From Bounds Require Export Projection.
From Coq Require Import ClassicalEpsilon.

(** [K x] is the neuron centred at [x], and f(x) is ⟨f, K x⟩. Errors are measured in any seminorm
    that the space's norm bounds, such as the sup norm or the L2 norm. *)
Record Problem := {
  space :> Space;
  point : Type;
  some_point : point;
  K : point -> space;
  error : space -> R;
  error_triangle : forall f g, error (f ⊕ g) <= error f + error g;
  error_scale : forall c f, error (c ⊙ f) = Rabs c * error f;
  error_bounded : exists bound, forall f, norm f <= 1 -> error f <= bound;
}.
Arguments K {_}.
Arguments error {_}.

Section Problem.
Context {P : Problem}.
Implicit Types (f g h : P) (t : nat -> point P).

Lemma error_nonneg f : 0 <= error f.
Proof.
  generalize (error_triangle P f (-1 ⊙ f)). replace (f ⊖ f) with (0 ⊙ f) by vector_eq.
  rewrite !error_scale, Rabs_R0, (Rabs_left (-1)); lra.
Qed.

Lemma error_via f h g : error (f ⊖ g) <= error (f ⊖ h) + error (h ⊖ g).
Proof. replace (f ⊖ g) with (f ⊖ h ⊕ (h ⊖ g)) by vector_eq. apply error_triangle. Qed.

(** No [g] is closer to both ends of a segment than its middle is. *)
Lemma error_middle f h g eps :
  error (f ⊖ g) <= eps -> error (h ⊖ g) <= eps -> error (/ 2 ⊙ (f ⊖ h)) <= eps.
Proof.
  generalize (error_triangle P (/ 2 ⊙ (f ⊖ g)) (- / 2 ⊙ (h ⊖ g))).
  replace (/ 2 ⊙ (f ⊖ g) ⊕ - / 2 ⊙ (h ⊖ g)) with (/ 2 ⊙ (f ⊖ h)) by vector_eq.
  rewrite !error_scale, Rabs_Ropp, Rabs_pos_eq; lra.
Qed.

(** A design is the points [t j] for [j < k]. *)
Definition neurons t j : P := K (t j).

Fixpoint samples k t f : list R :=
  match k with O => nil | S k => ⟨f, K (t k)⟩ :: samples k t f end.

Lemma same_samples k t f g : samples k t f = samples k t g <-> orthogonal k (neurons t) (f ⊖ g).
Proof.
  unfold orthogonal, neurons. induction k; simpl; [split; intros; [lia | easy] |]. split.
  - intros [= last rest] j ?. destruct (Nat.eq_dec j k) as [-> |]; [expand; lra |].
    apply IHk; [easy | lia].
  - intros same. f_equal; [generalize (same k (le_n _)); expand; lra | apply IHk; auto].
Qed.

(** A sum of n neurons, with any centres. *)
Fixpoint network n g : Prop :=
  match n with
  | O => g = zero
  | S n => exists rest c x, network n rest /\ g = rest ⊕ c ⊙ K x
  end.

Lemma network_span k t g : span k (neurons t) g -> network k g.
Proof. intros [c ->]. induction k; simpl; [easy |]. now do 3 eexists; split; [apply IHk |]. Qed.

Lemma network_more n m g : (n <= m)%nat -> network n g -> network m g.
Proof. induction 1; [easy |]. exists g, 0, (some_point P). split; [auto | vector_eq]. Qed.

Lemma network_zero n : network n zero.
Proof. apply (network_more 0); [lia | easy]. Qed.

Lemma network_scale n a g : network n g -> network n (a ⊙ g).
Proof.
  revert g. induction n; simpl; intros g; [intros ->; vector_eq |].
  intros (rest & c & x & ? & ->). exists (a ⊙ rest), (a * c), x. split; [auto | vector_eq].
Qed.

Lemma network_add n m g h : network n g -> network m h -> network (n + m) (g ⊕ h).
Proof.
  revert g. induction n; simpl; intros g.
  - intros ->. now replace (zero ⊕ h) with h by vector_eq.
  - intros (rest & c & x & ? & ->) ?. exists (rest ⊕ h), c, x. split; [auto | vector_eq].
Qed.

(** A deterministic method with k samples. Each point may depend on the values seen so far. *)
Inductive method : nat -> Type :=
  | Answer (g : P) : method 0
  | Sample k (x : point P) (next : R -> method k) : method (S k).

Fixpoint run {k} (m : method k) f : P :=
  match m with Answer g => g | Sample _ x next => run (next ⟨f, K x⟩) f end.

Lemma fixed_method k t (phi : list R -> P) :
  exists m : method k, forall f, run m f = phi (samples k t f).
Proof.
  revert phi. induction k; intros; [now exists (Answer (phi nil)) |].
  destruct (choice _ (fun y => IHk (fun rest => phi (y :: rest)%list))) as [next runs].
  exists (Sample k (t k) next). intros. apply runs.
Qed.

(** A method cannot tell 0 from a function that vanishes where the method samples 0. *)
Lemma blind_design k (m : method k) :
  exists t, forall f, orthogonal k (neurons t) f -> run m f = run m zero.
Proof.
  induction m as [| k x next IH]; [now exists (fun _ => some_point P) |].
  destruct (IH 0) as [t blind]. exists (fun j => if Nat.eqb j k then x else t j).
  unfold orthogonal, neurons in *. intros f vanishes. simpl.
  generalize (vanishes k (le_n _)). rewrite Nat.eqb_refl, inner_zero_l. intros ->.
  apply blind. intros j ?. specialize (vanishes j). destruct (Nat.eqb_spec j k); [lia | auto].
Qed.

(** An answer that serves every function with the same samples is a function of the samples. *)
Lemma answer_from_samples k t (good : P -> P -> Prop) :
  (forall f, exists g, forall h, samples k t h = samples k t f -> good h g) ->
  exists phi, forall f, good f (phi (samples k t f)).
Proof.
  intros answers.
  exists (fun y => epsilon (inhabits zero) (fun g => forall h, samples k t h = y -> good h g)).
  intros f. now apply (epsilon_spec _ _ (answers f)).
Qed.

End Problem.
