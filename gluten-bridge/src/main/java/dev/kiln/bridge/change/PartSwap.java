package dev.kiln.bridge.change;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.parts.FoundRows;
import dev.kiln.bridge.parts.NewParts;
import dev.kiln.bridge.write.SessionRequest;
import dev.kiln.bridge.write.WrittenRows;
import dev.kiln.table.definition.PartGroup;
import dev.kiln.table.log.Part;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.Transaction;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * The finished work of a row change: new parts in place of old ones, or of some of their rows.
 *
 * @param written on a replacing table, the latest versions of what is left of whole groups
 * @param rowsKept how many of the written rows are unchanged copies of replaced ones
 */
public record PartSwap(ReadSet readSet, List<Part> replaced, List<Part> written, long rowsKept, FoundRows masked) {

    public PartSwap(ReadSet readSet, List<Part> replaced, List<Part> written, long rowsKept) {
        this(readSet, replaced, written, rowsKept, FoundRows.NONE);
    }

    /** Throws a conflict if what was read has changed. A swap of nothing makes a version only to record a request. */
    public void commit(Transaction transaction, Intent intent, SessionRequest request) {
        boolean empty = replaced.isEmpty() && written.isEmpty() && masked.isEmpty();
        Change removal = intent.blankChange().removing(replaced);
        NewParts added = new NewParts(transaction, readSet.table().definition(), writtenInSequence());
        request.commit(transaction, WrittenRows.NONE, intent.fingerprint(), newest -> {
            if (empty) {
                return Optional.of(removal).filter(change -> request.isSet());
            }
            Optional<String> cause = readSet.brokenAt(newest, replaced)
                    .or(() -> Optional.of("another write changed the same rows, or merged their parts")
                            .filter(lost -> !masked.areLiveIn(
                                    newest, transaction.table().masks())));
            if (cause.isPresent()) {
                transaction.discard(written);
                throw transaction.conflict(cause.get());
            }
            return Optional.of(added.addTo(masked.deleteIn(removal, newest, transaction), newest)
                    .moving(rowsKept));
        });
    }

    /** What is left of a replacing table's group must still lose ties to the versions that were inserted meanwhile. */
    private List<Part> writtenInSequence() {
        if (readSet.table().definition().replacing().isEmpty()) {
            return written;
        }
        Map<PartGroup, Long> highest =
                replaced.stream().collect(Collectors.toMap(Part::group, Part::sequence, Math::max));
        return written.stream()
                .map(part -> part.withSequence(requireNonNull(highest.get(part.group())))
                        .withDistinctKeys())
                .toList();
    }
}
