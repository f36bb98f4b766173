package dev.kiln.it.architecture;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.ArchConfiguration;
import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaPackage;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.kiln.annotation.Internal;
import dev.kiln.compat.SparkUser;
import dev.kiln.metadata.store.JobRun;
import dev.kiln.table.store.Transaction;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StringType;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    /** Each may depend only on those before it. */
    private static final List<String> MODULES = List.of(
            "metadata",
            "engine",
            "spark-compat",
            "table",
            "gluten-bridge",
            "offload",
            "views",
            "catalog",
            "sources",
            "maintenance",
            "loader",
            "kylin",
            "server");

    private static final List<String> PUBLIC_PACKAGES = List.of("dev.kiln.api", "dev.kiln.error");

    /** Of these only the names of classes are public, which go into settings or mark packages. */
    private static final List<String> PACKAGES_OF_PUBLIC_NAMES = List.of("dev.kiln", "dev.kiln.annotation");

    private static JavaClasses classes;

    @BeforeAll
    static void importClasses() {
        List<Path> directories =
                MODULES.stream().map(ArchitectureTest::classesOf).toList();
        assertThat(directories).allMatch(Files::isDirectory);
        classes = ArchConfiguration.withThreadLocalScope(configuration -> {
            configuration.setResolveMissingDependenciesFromClassPath(false);
            return new ClassFileImporter().importPaths(directories);
        });
    }

    @AfterAll
    static void releaseClasses() {
        classes = null;
    }

    @Test
    void aModuleDependsOnlyOnThoseBeforeIt() {
        for (int index = 1; index < MODULES.size(); index++) {
            noClasses()
                    .that(areIn(MODULES.subList(0, index)))
                    .should()
                    .dependOnClassesThat(areIn(List.of(MODULES.get(index))))
                    .check(classes);
        }
    }

    @Test
    void metadataAndEngineKnowNoSpark() {
        noClasses()
                .that(areIn(List.of("metadata", "engine")))
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.apache.spark..", "org.apache.hadoop..", "scala..")
                .check(classes);
    }

    @Test
    void onlyTheEngineCallsNativeCode() {
        noClasses()
                .that(DescribedPredicate.not(areIn(List.of("engine"))))
                .should()
                .dependOnClassesThat()
                .resideInAPackage("com.sun.jna..")
                .check(classes);
    }

    /** The fields of Catalyst's nodes, and so the parameters of {@code copy}, differ between lines of Spark. */
    @Test
    void onlySparkCompatCopiesNodesByPositionOrCallsMangledNames() {
        noClasses()
                .that(DescribedPredicate.not(areIn(List.of("spark-compat"))))
                .should()
                .callMethodWhere(DescribedPredicate.describe(
                        "it is Spark's copy, or has a name that Scala made up",
                        call -> call.getTargetOwner().getName().matches("(org\\.apache\\.spark|scala)\\..*")
                                && (call.getName().contains("$")
                                        || (call.getName().equals("copy")
                                                && !call.getTarget()
                                                        .getRawParameterTypes()
                                                        .isEmpty()))))
                .check(classes);
    }

    /** In Spark 4 a string with a collation is an instance of it. {@code SparkTypes} tells them apart. */
    @Test
    void onlySparkCompatTestsForStringType() {
        assertThat(classes.that(DescribedPredicate.not(areIn(List.of("spark-compat")))).stream()
                        .flatMap(type -> type.getInstanceofChecks().stream())
                        .filter(check -> check.getRawType().isEquivalentTo(StringType.class))
                        .map(check -> check.getOwner().getOwner().getSimpleName()))
                .isEmpty();
    }

    @Test
    void packagesHaveNoCycles() {
        slices().matching("dev.(**)").should().beFreeOfCycles().check(classes);
    }

    @Test
    void aTransactionKnowsNoFeature() {
        noClasses()
                .that()
                .belongToAnyOf(Transaction.class)
                .should()
                .dependOnClassesThat()
                .haveNameMatching(".*(View|Link|Guard|Role|FollowUp|Lease).*")
                .check(classes);
    }

    /** Whoever merely closes a transaction leaves its views stale. The upgrade of the protocol changes no row. */
    @Test
    void aWriteEndsWithItsFollowUps() {
        Set<String> closing = classes.get(Transaction.class).getMethod("close").getCallsOfSelf().stream()
                .map(call -> call.getOriginOwner().getSimpleName())
                .collect(Collectors.toSet());

        assertThat(closing)
                .as("the classes that only hold, or abort, a transaction")
                .containsExactlyInAnyOrder(
                        "Writes",
                        "ProtocolUpgrade",
                        "Check",
                        "StagedClickHouseTable",
                        "TableWrite",
                        "SwapWrite",
                        "EpochCommit");
    }

    /** Spark calls Kiln back with nothing that could carry the job, such as for a refresh in the middle of a load. The user is bound by Spark itself. */
    @Test
    void onlyTheRunningJobIsBoundToAThread() {
        noClasses()
                .that()
                .doNotBelongToAnyOf(JobRun.class, SparkUser.class)
                .should()
                .dependOnClassesThat()
                .areAssignableTo(ThreadLocal.class)
                .check(classes);
    }

    @Test
    void theKindsOfSourceKnowNothingOfEachOther() {
        List<String> kinds = List.of("..sources.jdbc", "..sources.kafka", "..sources.csv");
        for (String kind : kinds) {
            noClasses()
                    .that()
                    .resideInAPackage(kind)
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(
                            kinds.stream().filter(other -> !other.equals(kind)).toArray(String[]::new))
                    .check(classes);
        }
    }

    @Test
    void classNamesAreUnique() {
        assertThat(classes.stream()
                        .filter(JavaClass::isTopLevelClass)
                        .map(JavaClass::getSimpleName)
                        .filter(name -> !name.equals("package-info")))
                .doesNotHaveDuplicates();
    }

    @Test
    void everyPackageIsPublicOrMarkedInternal() {
        assertThat(classes.stream()
                        .map(JavaClass::getPackage)
                        .filter(found -> !found.isAnnotatedWith(Internal.class))
                        .map(JavaPackage::getName)
                        .distinct())
                .containsAll(PUBLIC_PACKAGES)
                .isSubsetOf(Stream.concat(PUBLIC_PACKAGES.stream(), PACKAGES_OF_PUBLIC_NAMES.stream())
                        .toList());
    }

    @Test
    void publicSignaturesNameNothingInternal() {
        assertThat(classes.stream()
                        .filter(type -> PUBLIC_PACKAGES.contains(type.getPackageName()))
                        .filter(type -> type.getModifiers().contains(JavaModifier.PUBLIC))
                        .flatMap(ArchitectureTest::typesExposedBy))
                .isNotEmpty()
                .allMatch(type -> type.getPackageName().matches("|java\\..*")
                        || PUBLIC_PACKAGES.contains(type.getPackageName())
                        || type.isEquivalentTo(SparkSession.class));
    }

    @Test
    void everyPackageIsNullMarked() {
        assertThat(classes.stream()
                        .map(JavaClass::getPackage)
                        .distinct()
                        .filter(found -> !found.isAnnotatedWith(NullMarked.class)))
                .isEmpty();
    }

    private static Stream<JavaClass> typesExposedBy(JavaClass type) {
        return Stream.concat(
                Stream.concat(type.getAllRawSuperclasses().stream(), type.getAllRawInterfaces().stream()),
                type.getMembers().stream()
                        .filter(member -> member.getModifiers().contains(JavaModifier.PUBLIC))
                        .flatMap(member -> member.getAllInvolvedRawTypes().stream()));
    }

    private static DescribedPredicate<JavaClass> areIn(List<String> modules) {
        return DescribedPredicate.describe(
                "are in " + modules,
                type -> type.getSource()
                        .map(source -> Path.of(source.getUri()))
                        .filter(file -> modules.stream().anyMatch(module -> file.startsWith(classesOf(module))))
                        .isPresent());
    }

    private static Path classesOf(String module) {
        return Path.of(System.getProperty("kiln.root"), module, System.getProperty("kiln.target"), "classes")
                .toAbsolutePath()
                .normalize();
    }
}
