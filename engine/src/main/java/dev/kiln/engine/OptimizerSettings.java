package dev.kiln.engine;

import java.util.List;
import java.util.stream.Stream;

/**
 * The engine's optimizations, each of which is on or off for a reason. Spark has already optimized every plan, so one
 * is off unless it saves work that neither Spark nor Kiln can. Defaults are set too, so that a newer libchdb changes none.
 */
final class OptimizerSettings {
    static final List<String> IN_FORCE = Stream.of(
                    // Index analysis, which is shown only hints. Its subqueries give row numbers or join keys, and
                    // the one condition that it sees under FINAL is on the key.
                    on("""
                       use_primary_key use_lightweight_primary_key_index_analysis use_skip_indexes
                       use_skip_indexes_on_data_read secondary_indices_enable_bulk_filtering
                       use_skip_indexes_if_final use_skip_indexes_if_final_exact_mode use_index_for_in_with_subqueries
                       input_format_parquet_filter_push_down input_format_parquet_page_filter_push_down
                       input_format_parquet_use_offset_index
                       """),
                    // Combining several skip indexes under OR drops every granule beside a constant.
                    off("use_skip_indexes_for_disjunctions"),
                    // A token index only skips granules, and holds no memory between queries.
                    on("use_text_index_like_evaluation_by_dictionary_scan"),
                    off("""
                            query_plan_direct_read_from_text_index query_plan_text_index_add_hint use_text_index_tokens_cache
                            use_text_index_header_cache use_text_index_postings_cache
                            """),
                    // Counting from the primary index takes NULL keys to pass a negated test.
                    off("optimize_use_implicit_projections"),
                    // Other ways to skip data, by conditions that the engine derives or by what it remembers.
                    off("""
                        use_constant_folding_in_index_analysis allow_key_condition_coalesce_rewrite
                        analyze_index_with_space_filling_curves use_partition_minmax_for_primary_key_pruning
                        enable_join_runtime_filters_index_analysis use_skip_indexes_for_top_k
                        use_top_k_dynamic_filtering_for_variable_length_types use_query_condition_cache
                        use_query_condition_cache_for_top_k use_query_cache use_statistics use_statistics_cache
                        use_statistics_for_part_pruning allow_statistics_optimize optimize_use_projections
                        optimize_use_projection_filtering optimize_using_constraints optimize_append_index
                        optimize_substitute_columns optimize_trivial_approximate_count_query
                        optimize_trivial_count_with_sparsity_filter optimize_count_from_files
                        use_cache_for_count_from_files input_format_parquet_bloom_filter_push_down
                        """),
                    // These rely on the order of the key. Sql turns the first two on for a sort by stored columns.
                    off("""
                        optimize_read_in_order use_top_k_dynamic_filtering read_in_order_use_virtual_row
                        read_in_order_use_virtual_row_per_block query_plan_read_in_order_through_join
                        query_plan_reuse_storage_ordering_for_window_functions optimize_aggregation_in_order
                        query_plan_aggregation_in_order optimize_aggregation_in_order_limit optimize_distinct_in_order
                        optimize_limit_by_in_order optimize_sorting_by_input_stream_properties
                        query_plan_join_shard_by_pk_ranges
                        """),
                    on("query_plan_read_in_order read_in_order_use_buffering"),
                    // Evaluating a filter before other columns are read. Partition pruning applies a hint on _part.
                    on("""
                       optimize_move_to_prewhere query_plan_optimize_prewhere move_all_conditions_to_prewhere
                       move_primary_key_columns_to_end_of_prewhere allow_reorder_prewhere_conditions
                       use_partition_pruning
                       """),
                    // Filtering after each condition in turn took a third longer on TPC-H Q6.
                    off("enable_multiple_prewhere_read_steps optimize_prewhere_after_pushdown"),
                    // Moving, merging and dropping steps of a plan, with no reasoning about values.
                    on("""
                       allow_experimental_analyzer query_plan_enable_optimizations query_plan_merge_expressions
                       query_plan_merge_filters query_plan_split_filter query_plan_filter_push_down
                       query_plan_push_down_limit query_plan_lift_up_array_join query_plan_lift_up_union
                       query_plan_execute_functions_after_sorting query_plan_remove_unused_columns
                       query_plan_enable_multithreading_after_window_functions
                       query_plan_optimize_lazy_materialization enable_lazy_columns_replication
                       """),
                    // Hash tables, and filters that test each row's key against one.
                    on("""
                       enable_join_runtime_filters join_runtime_filter_from_fixed_hash_table
                       join_runtime_filter_size_from_hash_table_stats enable_join_fixed_hash_table_conversion
                       collect_hash_table_stats_during_joins collect_hash_table_stats_during_aggregation
                       """),
                    List.of("join_algorithm = 'direct,parallel_hash,hash'"),
                    // Kiln chooses the order, the kind and the conditions of joins.
                    off("""
                        query_plan_optimize_join_order_limit query_plan_join_swap_table
                        use_hash_table_stats_for_join_reordering enable_join_transitive_predicates
                        query_plan_merge_expression_into_join query_plan_merge_filter_into_join_condition
                        use_join_disjunctions_push_down query_plan_convert_outer_join_to_inner_join
                        query_plan_convert_any_join_to_semi_or_anti_join query_plan_convert_join_to_in
                        rewrite_in_to_join cross_to_inner_join_rewrite query_plan_top_k_through_join
                        """),
                    // Choosing among versions. No filter may come before it, and a mount has one partition.
                    on("""
                       enable_vertical_final split_parts_ranges_into_intersecting_and_non_intersecting_final
                       split_intersecting_parts_ranges_into_layers_final
                       """),
                    off("""
                        optimize_move_to_prewhere_if_final query_plan_optimize_lazy_final
                        do_not_merge_across_partitions_select_final optimize_on_insert
                        enable_automatic_decision_for_merging_across_partitions_for_final
                        allow_aggregate_partitions_independently allow_limit_by_partitions_independently
                        """),
                    // Cheaper spellings of one function, and what is constant or has no say in a result.
                    on("""
                       enable_early_constant_folding enable_scalar_subquery_optimization optimize_trivial_count_query
                       optimize_functions_to_subcolumns optimize_normalize_count_variants optimize_multiif_to_if
                       optimize_empty_string_comparisons optimize_group_by_constant_keys
                       short_circuit_function_evaluation_for_nulls
                       """),
                    List.of(
                            "short_circuit_function_evaluation = 'enable'",
                            "optimize_min_equality_disjunction_chain_length = 3",
                            "optimize_min_inequality_conjunction_chain_length = 3"),
                    // Rewrites by algebra, which overflow, NULL or NaN can make untrue, and rewrites of SQL that
                    // Kiln never writes.
                    off("""
                        optimize_arithmetic_operations_in_aggregate_functions optimize_time_filter_with_preimage
                        optimize_and_compare_chain optimize_redundant_comparisons optimize_extract_common_expressions
                        convert_query_to_cnf optimize_or_like_chain optimize_rewrite_like_perfect_affix
                        optimize_rewrite_regexp_functions optimize_rewrite_sum_if_to_count_if
                        optimize_rewrite_aggregate_function_with_if optimize_rewrite_array_exists_to_has
                        optimize_rewrite_has_to_in optimize_if_chain_to_multiif optimize_if_transform_strings_to_enum
                        optimize_syntax_fuse_functions optimize_injective_functions_in_group_by
                        optimize_injective_functions_inside_uniq optimize_injective_functions_in_limit_by
                        optimize_group_by_function_keys optimize_limit_by_function_keys
                        optimize_aggregators_of_group_by_keys optimize_trivial_group_by_limit_query
                        optimize_redundant_functions_in_order_by optimize_truncate_order_by_after_group_by_keys
                        query_plan_remove_redundant_sorting query_plan_remove_redundant_distinct
                        query_plan_push_limit_by_into_sort optimize_uniq_to_count count_distinct_optimization
                        rewrite_count_distinct_if_with_count_distinct_implementation optimize_dictget_tuple_element
                        optimize_inverse_dictionary_lookup optimize_trivial_insert_select
                        enable_optimize_predicate_expression enable_optimize_predicate_expression_to_final_subquery
                        """),
                    // The engine compiles what it has run three times, and compiled min and max take times before 1970
                    // to be the latest.
                    off("""
                        compile_aggregate_expressions compile_expressions compile_sort_description
                        """),
                    // Compiled patterns differ only in matching bytes that are no character. They are compiled from the
                    // first row on.
                    List.of("compile_regular_expressions = 1", "min_count_to_compile_regular_expression = 0"))
            .flatMap(List::stream)
            .toList();

    private OptimizerSettings() {}

    private static List<String> on(String names) {
        return set(names, 1);
    }

    private static List<String> off(String names) {
        return set(names, 0);
    }

    private static List<String> set(String names, int value) {
        return Stream.of(names.strip().split("\\s+"))
                .map(name -> name + " = " + value)
                .toList();
    }
}
