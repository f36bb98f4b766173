package dev.kiln.bridge.scan;

/** Which of the rows that no mask hides a scan gives. Of an append table, each gives all. */
public enum Reading {
    /** The winning version of each key that is not deleted. */
    LIVE,
    /** The winning version of each key, tombstones included. */
    LATEST,
    STORED
}
