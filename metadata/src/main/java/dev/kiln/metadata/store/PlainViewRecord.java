package dev.kiln.metadata.store;

import dev.kiln.metadata.TableName;

/** A view that stores no rows. The metastore gives its definition no meaning. */
public record PlainViewRecord(TableName name, String definition) {}
