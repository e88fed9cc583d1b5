(** The step that carries a bound on the power function from the ends of a segment to its inside. *)

From Bounds Require Import Projection.

Section Cover.
Context {H : Space} (k : nat) (v : nat -> H).
Notation dist := (distance k v).

Theorem distance_is_seminorm a b f g :
  dist (a ⊙ f ⊕ b ⊙ g) <= Rabs a * dist f + Rabs b * dist g /\ dist f <= norm f.
Proof.
  split; [| apply distance_le_norm].
  unfold distance. rewrite residual_linear, <- !norm_scale. apply norm_triangle.
Qed.

Theorem chord_bound left right s f :
  0 <= s <= 1 ->
  dist f <= Rmax (dist left) (dist right) + norm (f ⊖ ((1 - s) ⊙ left ⊕ s ⊙ right)).
Proof.
  intros inside. destruct (distance_is_seminorm (1 - s) s left right) as [convex _].
  set (chord := (1 - s) ⊙ left ⊕ s ⊙ right) in *.
  destruct (distance_is_seminorm 1 1 (f ⊖ chord) chord) as [triangle below].
  replace (1 ⊙ (f ⊖ chord) ⊕ 1 ⊙ chord) with f in triangle by vector_eq.
  rewrite !Rabs_pos_eq in * by lra.
  pose proof (Rmax_l (dist left) (dist right)). pose proof (Rmax_r (dist left) (dist right)). nra.
Qed.

End Cover.
