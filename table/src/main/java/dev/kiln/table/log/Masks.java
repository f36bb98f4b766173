package dev.kiln.table.log;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.shaded.delta.kernel.internal.deletionvectors.Base85Codec;
import dev.kiln.table.files.Location;
import java.io.EOFException;
import java.io.IOException;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import java.util.Collection;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.CRC32;

/**
 * The masks of the parts in a table's directory. A small one is in the log, and a larger one is a file of its own. As
 * with parts, a file's name tells its writer and is never reused, and only vacuum deletes one.
 */
public record Masks(Location root) implements Serializable {
    private static final int MAX_INLINE_BYTES = 512;
    private static final byte FILE_VERSION = 1;

    /** A file's id is its writer's, with a counter for the last eight digits. */
    private static final Pattern NAME = Pattern.compile("deletion_vector_([0-9a-f-]{28})[0-9a-f]{8}\\.bin");

    private static final AtomicInteger COUNTER = new AtomicInteger();

    /** Whether a file in {@link Mask#DIRECTORY} is a mask that none of these writers can have written. */
    public static boolean isOfNoneOf(Collection<String> writerIds, String fileName) {
        Matcher name = NAME.matcher(fileName);
        return name.matches() && writerIds.stream().noneMatch(id -> id.startsWith(name.group(1)));
    }

    /** The part as if it had only these of its stored rows, for reading. Empty if there are none. */
    public static Optional<Part> showing(Part part, RowSet shown) {
        RowSet hidden = RowSet.first(part.storedRows()).minus(shown);
        return shown.isEmpty()
                ? Optional.empty()
                : Optional.of(part.withMask(hidden.isEmpty() ? null : inline(hidden.toBytes(), hidden.size())));
    }

    public RowSet deletedIn(Part part) {
        Mask mask = part.mask();
        return mask == null ? RowSet.EMPTY : read(mask);
    }

    public RowSet liveIn(Part part) {
        return RowSet.first(part.storedRows()).minus(deletedIn(part));
    }

    /** For reading the rows of some parts that others, which may be the same with other masks, do not have. */
    public List<Part> onlyIn(List<Part> parts, List<Part> others) {
        Map<String, Part> byPath = others.stream().collect(Collectors.toMap(Part::path, part -> part));
        return parts.stream()
                .flatMap(part -> Optional.ofNullable(byPath.get(part.path()))
                        .map(other -> showing(part, deletedIn(other).minus(deletedIn(part))).stream())
                        .orElseGet(() -> Stream.of(part)))
                .toList();
    }

    /** For reading the rows of parts, each once, where a part may be listed several times with different masks. */
    public List<Part> union(List<Part> parts) {
        Map<String, Part> byPath = new LinkedHashMap<>();
        parts.forEach(part -> byPath.merge(
                part.path(),
                part,
                (one, other) -> showing(one, liveIn(one).plus(liveIn(other))).orElseThrow()));
        return List.copyOf(byPath.values());
    }

    public RowSet read(Mask mask) {
        Optional<Location> file = mask.file().map(root::resolve);
        try {
            RowSet rows = RowSet.fromBytes(
                    file.isPresent()
                            ? unframe(file.get().read(), mask.bytes())
                            : Arrays.copyOf(Base85Codec.decodeAlignedBytes(mask.text()), mask.bytes()));
            if (rows.size() != mask.rows()) {
                throw new EOFException("it has " + rows.size() + " rows where " + mask.rows() + " were written");
            }
            return rows;
        } catch (IOException e) {
            file.ifPresent(place -> place.requireNoOutage(e));
            throw ErrorCode.DAMAGED_PART.error(
                    "The mask " + file.orElse(root)
                            + (e instanceof NoSuchFileException ? " is missing" : " is damaged: " + e.getMessage()),
                    e);
        }
    }

    /** What is wrong with a mask, if anything. */
    public Optional<String> fault(Mask mask) {
        try {
            read(mask);
            return Optional.empty();
        } catch (KilnException e) {
            if (e.kind() != ErrorKind.DAMAGED) {
                throw e;
            }
            return Optional.of(e.getMessage());
        }
    }

    /** The part less some more of its rows, durably. Empty if none is left. */
    public Optional<Part> deleting(Part part, RowSet rows, String writerId) {
        RowSet hidden = deletedIn(part).plus(rows);
        if (hidden.size() == part.storedRows()) {
            return Optional.empty();
        }
        return Optional.of(hidden.size() == part.deletedRows() ? part : part.withMask(write(hidden, writerId)));
    }

    private Mask write(RowSet hidden, String writerId) {
        byte[] bitmap = hidden.toBytes();
        if (bitmap.length <= MAX_INLINE_BYTES) {
            return inline(bitmap, hidden.size());
        }
        UUID id = UUID.fromString(writerId.substring(0, 28) + HexFormat.of().toHexDigits(COUNTER.incrementAndGet()));
        Mask mask = Mask.inFile(id, bitmap.length, hidden.size());
        Location file = root.resolve(mask.file().orElseThrow());
        try {
            file.put(frame(bitmap));
        } catch (IOException e) {
            throw ErrorCode.STORAGE_FAILED.error(
                    "Cannot write to " + file.parent() + ": " + e + ". Check that it is writable and has room.", e);
        }
        return mask;
    }

    /** Z85 takes four bytes at a time. */
    private static Mask inline(byte[] bitmap, long rows) {
        return new Mask(
                true, Base85Codec.encodeBytes(Arrays.copyOf(bitmap, (bitmap.length + 3) & ~3)), bitmap.length, rows);
    }

    private static byte[] frame(byte[] bitmap) {
        CRC32 checksum = new CRC32();
        checksum.update(bitmap);
        return ByteBuffer.allocate(Mask.OFFSET + bitmap.length + 2 * Integer.BYTES)
                .put(FILE_VERSION)
                .putInt(bitmap.length)
                .put(bitmap)
                .putInt((int) checksum.getValue())
                .array();
    }

    private static byte[] unframe(byte[] file, int size) throws EOFException {
        int start = Math.min(file.length, Mask.OFFSET + Integer.BYTES);
        byte[] bitmap = Arrays.copyOfRange(file, start, start + size);
        if (!Arrays.equals(frame(bitmap), file)) {
            throw new EOFException("its size or checksum is not what was written");
        }
        return bitmap;
    }
}
