"""Browses and queries as Superset does, and prints a line for each user."""

import ssl
import sys

import sqlalchemy
from pyhive import hive
from pyhive.sasl_compat import PureSASLClient
from thrift.transport.TSSLSocket import TSSLSocket
from thrift_sasl import TSaslClientTransport

HOST = "127.0.0.1"
port, certificate, password, schema, *users = sys.argv[1:]


def engine_of(user):
    if not certificate:
        url = sqlalchemy.URL.create("hive", user, password, HOST, int(port), schema, {"auth": "CUSTOM"})
        return sqlalchemy.create_engine(url)

    def connect():
        socket = TSSLSocket("localhost", int(port), ssl_context=ssl.create_default_context(cafile=certificate),
                            validate_callback=lambda certificate, host: None)
        login = lambda: PureSASLClient(HOST, mechanism="PLAIN", username=user, password=password)
        return hive.connect(database=schema, thrift_transport=TSaslClientTransport(login, "PLAIN", socket))

    return sqlalchemy.create_engine("hive://", creator=connect)


for user in users:
    engine = engine_of(user)
    inspector = sqlalchemy.inspect(engine)
    table = sqlalchemy.Table("t", sqlalchemy.MetaData(), schema="db", autoload_with=engine)
    with engine.connect() as connection:
        rows = connection.execute(sqlalchemy.select(table.c.s, table.c.day, table.c.price).where(table.c.s == "é")).all()
        try:
            connection.execute(sqlalchemy.text("INSERT INTO t (n, s) VALUES (:n, :s)"), {"n": 2, "s": "it's"})
            write = "written"
        except sqlalchemy.exc.OperationalError as error:
            write = "refused" if "lacks the role manager" in str(error) else error
    print(
        user,
        "db" in inspector.get_schema_names(),
        inspector.get_table_names("db"),
        [f"{column['name']} {type(sqlalchemy.types.to_instance(column['type'])).__name__}" for column in inspector.get_columns("t", "db")],
        inspector.get_indexes("t", "db"),
        inspector.has_table("nothing", "db"),
        rows,
        write,
    )
