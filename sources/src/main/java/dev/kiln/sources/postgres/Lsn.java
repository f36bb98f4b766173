package dev.kiln.sources.postgres;

import java.io.Serializable;
import java.util.Locale;

/** A place in PostgreSQL's write-ahead log. */
record Lsn(long offset) implements Serializable {
    static Lsn parse(String text) {
        int slash = text.indexOf('/');
        return new Lsn(Long.parseLong(text, 0, slash, 16) << 32 | Long.parseLong(text, slash + 1, text.length(), 16));
    }

    boolean isAfter(Lsn other) {
        return Long.compareUnsigned(offset, other.offset) > 0;
    }

    Lsn orLater(Lsn other) {
        return other.isAfter(this) ? other : this;
    }

    long bytesSince(Lsn earlier) {
        return offset - earlier.offset;
    }

    @Override
    public String toString() {
        return String.format(Locale.ROOT, "%X/%X", offset >>> 32, offset & 0xFFFFFFFFL);
    }
}
