package dev.kiln.bridge.parts;

import static java.util.stream.Collectors.groupingBy;

import dev.kiln.error.ErrorCode;
import dev.kiln.table.condition.Comparison;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.condition.PartMatcher;
import dev.kiln.table.definition.AgeLimit;
import dev.kiln.table.definition.AgeRules;
import dev.kiln.table.definition.PartGroup;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.ColdStore;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.PartPaths;
import dev.kiln.table.log.Tier;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.TableFiles;
import dev.kiln.table.store.Transaction;
import java.time.ZonedDateTime;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Chooses the merges of an {@code optimize}, and the {@link Tier} of each one's output. To recompress or move a part is
 * to merge it alone, so masks are folded in, and races end as those of any merge.
 */
public final class Ageing {
    private final TableDefinition definition;
    private final Location root;
    private final MergePolicy policy;
    private final Optional<String> coldLocation;
    private final Predicate<Part> dueDense;
    private final Predicate<Part> dueCold;
    private final Map<ColdStore, Boolean> rightStores = new HashMap<>();

    public Ageing(PinnedTable table, MergePolicy policy, ZonedDateTime now) {
        this.definition = table.definition();
        this.root = table.stored().root();
        this.policy = policy;
        AgeRules rules = AgeRules.of(definition);
        this.coldLocation = rules.coldLocation();
        this.dueDense = whollyPast(definition, rules.recompress(), now);
        this.dueCold = whollyPast(definition, rules.move(), now);
    }

    /** The parts that a write may merge on its way. In a replacing table, no aged part comes between or after them. */
    static List<Part> leavingAgedAlone(TableDefinition definition, List<Part> parts) {
        Predicate<Part> plain = part -> Tier.of(part).equals(Tier.PLAIN);
        if (definition.replacing().isEmpty()) {
            return parts.stream().filter(plain).toList();
        }
        Map<PartGroup, Long> lastAged =
                parts.stream().filter(plain.negate()).collect(Collectors.toMap(Part::group, Part::sequence, Math::max));
        return parts.stream()
                .filter(part -> part.sequence() > lastAged.getOrDefault(part.group(), Long.MIN_VALUE))
                .toList();
    }

    /** The inputs of the merges whose outputs are neither dense nor cold. */
    public List<List<Part>> plainMerges(List<Part> parts) {
        return choose(parts).filter(inputs -> tierOf(inputs).equals(Tier.PLAIN)).toList();
    }

    /** The inputs of the others, for {@link #run}. */
    public List<List<Part>> ageingMerges(List<Part> parts) {
        return choose(parts)
                .filter(inputs -> !tierOf(inputs).equals(Tier.PLAIN))
                .toList();
    }

    public Merges run(Transaction transaction, List<List<Part>> inputs) {
        if (inputs.stream().anyMatch(parts -> tierOf(parts).cold())) {
            ColdStore.create(root, transaction.writer().id(), coldLocation.orElseThrow());
        }
        Merges merges = Merges.into(transaction, definition, inputs, this::tierOf);
        if (!merges.outputs().allMatch(part -> TableFiles.hasPart(root, part))) {
            throw ErrorCode.STORAGE_FAILED.error("The driver does not find the parts that the tasks have stored."
                    + " Nothing was moved. Give coldLocation a place that every process has at the same path.");
        }
        return merges;
    }

    /** An old part is not merged with a young one, unless the table's versions can be dropped in no other way. */
    private Stream<List<Part>> choose(List<Part> parts) {
        boolean replacing = definition.replacing().isPresent();
        List<List<Part>> merges = divide(parts, part -> replacing ? Tier.PLAIN : tierOf(part))
                .flatMap(alike -> policy.choose(definition, alike).stream())
                .toList();
        Set<String> merged = Part.paths(merges.stream().flatMap(List::stream).toList());
        // The parts of a replacing table that share a place in its sequence can only be replaced together.
        return Stream.concat(
                merges.stream(),
                divide(parts, part -> replacing ? List.of(part.group(), part.sequence()) : part.path())
                        .filter(run -> run.stream().noneMatch(part -> merged.contains(part.path())))
                        .filter(this::isMisplaced));
    }

    private boolean isMisplaced(List<Part> run) {
        Tier wanted = tierOf(run);
        return run.stream()
                .anyMatch(part -> (wanted.dense() && !Tier.of(part).dense())
                        || (wanted.cold()
                                ? !isInRightStore(part)
                                : policy == MergePolicy.FULL && Tier.of(part).cold()));
    }

    private boolean isInRightStore(Part part) {
        return PartPaths.storeOf(root, part.path())
                .map(store -> rightStores.computeIfAbsent(
                        store, same -> store.isOwnedBy(root) && store.isUnder(root, coldLocation.orElseThrow())))
                .orElse(false);
    }

    private Tier tierOf(List<Part> inputs) {
        return inputs.stream().map(this::tierOf).reduce(Tier::and).orElseThrow();
    }

    /** Only a full merge brings back a part that is no longer due to be cold. */
    private Tier tierOf(Part part) {
        Tier now = Tier.of(part);
        return new Tier(
                now.dense() || dueDense.test(part),
                dueCold.test(part) || (now.cold() && coldLocation.isPresent() && policy != MergePolicy.FULL));
    }

    private static Predicate<Part> whollyPast(TableDefinition definition, Optional<AgeLimit> limit, ZonedDateTime now) {
        Optional<PartMatcher> past = limit.map(age ->
                new PartMatcher(definition, new Condition.Compare(age.column(), Comparison.LESS, age.cutoff(now))));
        return part -> past.isPresent() && past.get().match(part) == PartMatcher.Match.ALL;
    }

    private static Stream<List<Part>> divide(List<Part> parts, Function<Part, Object> key) {
        return parts.stream().collect(groupingBy(key, LinkedHashMap::new, Collectors.toList())).values().stream();
    }
}
