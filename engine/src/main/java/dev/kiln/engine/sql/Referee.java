package dev.kiln.engine.sql;

import java.io.Serializable;
import java.util.Optional;

/** Knows a function of one string for the arguments that the engine cannot vouch for. */
public interface Referee extends Serializable {
    /** The value as a constant. Empty if the function fails. */
    Optional<Expr> valueFor(byte[] argument);
}
