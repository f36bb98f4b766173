package dev.kiln.it.soak;

/** What a lane can do, and how many cards of it a deck has. */
enum Action {
    INSERT(3),
    INSERT_WITH_REQUEST_ID(3),
    UPDATE(1),
    DELETE(1),
    MERGE(1),
    UPSERT(2),
    UPSERT_BY_KEY(2),
    CHANGE_BY_KEY(1),
    WIDEN(1),
    LOAD_RANGE(2),
    LOAD_INCREMENTAL(2),
    REFRESH(2),
    REBUILD_TABLE(1),
    REBUILD_VIEW(1),
    OPTIMIZE(2),
    VACUUM(1),
    CHECK(1),
    READ(6),
    AUDIT_VIEW(2);

    final int cards;

    Action(int cards) {
        this.cards = cards;
    }
}
