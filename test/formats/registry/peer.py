"""Writes sample values with Confluent's serializers, and says whether the bytes on standard input hold the same."""
import json
import sys
import tempfile
from datetime import date, datetime, time, timezone
from decimal import Decimal
from importlib.resources import files
from pathlib import Path

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import IntegerDeserializer, IntegerSerializer, MessageField, SerializationContext
from grpc_tools import protoc

job = json.load(sys.stdin)
client = SchemaRegistryClient({"url": job["url"]})
schemas = job["schemas"]

with tempfile.TemporaryDirectory() as folder:
    Path(folder, "shop.proto").write_text(schemas["protobuf"])
    includes = [f"-I{folder}", f"-I{files('grpc_tools') / '_proto'}"]
    assert protoc.main(["protoc", *includes, f"--python_out={folder}", "shop.proto"]) == 0
    sys.path.insert(0, folder)
    from shop_pb2 import Shop

AT = datetime(2024, 3, 1, 10, 0, 35, 123897, timezone.utc)
COMMON = {"id": 2**63 - 1, "name": "Zoë 🙂\0", "lines": [-(2**63), 2**53, 2**53 - 1, -1], "tags": {"a": 1}}
TYPED = {"total": Decimal("-123456789.01"), "day": date(2024, 2, 29), "clock": time(10, 0, 35, 123897), "at": AT}

peers = {
    "avro": (
        AvroSerializer(client, schemas["avro"]),
        AvroDeserializer(client),
        {**COMMON, **TYPED, "note": None, "kind": "GIFT", "raw": b"\0\xff"},
    ),
    "protobuf": (
        ProtobufSerializer(Shop.Order, client),
        ProtobufDeserializer(Shop.Order),
        Shop.Order(**COMMON, at=AT, kind="GIFT", raw=b"\0\xff"),
    ),
    "jsonSchema": (JSONSerializer(schemas["jsonSchema"], client), JSONDeserializer(None, schema_registry_client=client), COMMON),
    "int32": (IntegerSerializer(), IntegerDeserializer(), -2),
}

results = {}
for name, (serialize, deserialize, value) in peers.items():
    context = SerializationContext(name, MessageField.VALUE)
    read = deserialize(bytes.fromhex(job["payloads"][name]), context)
    results[name] = {"hex": serialize(value, context).hex(), "read": "the same" if read == value else repr(read)}
json.dump(results, sys.stdout)
