"""An OTF2 trace as plain tuples, with names in place of references."""

from collections import Counter
from typing import NamedTuple

import _otf2

from .otf2_archive import KIND_OF_FIELD, UNDEFINED_32, Archive, Definitions, Faults, label

NAMED_KINDS = {"IoFile", "Parameter", "Region"}
ROOTS = {UNDEFINED_32: None, UNDEFINED_32 - 1: "SELF", UNDEFINED_32 - 2: "THIS_GROUP"}


class Comm(NamedTuple):
    id: int
    name: str
    groups: tuple  # of processes, in rank order; two for an intercommunicator; ((-1,),) for self
    parent: int | None


class Window(NamedTuple):
    id: int
    name: str
    comm: Comm


class Handle(NamedTuple):
    id: int
    path: str  # its own name if it has no file
    paradigm: str
    comm: Comm | None
    parent: int | None


class Event(NamedTuple):
    """One record. Calling-context records appear as Enter, Leave and Sample."""

    record: str
    time: int
    process: int  # the location group, which is the rank
    location: int
    region: str | None  # the one entered, left or sampled; otherwise the innermost open one
    fields: dict  # under OTF2's names: receiver, communicator, msgTag, msgLength, requestID, ...
    attributes: dict

    def __getattr__(self, name):
        try:
            return self.fields[name]
        except KeyError:
            raise AttributeError(f"{self.record} has only {list(self.fields)}") from None


class _Reader(Archive):
    def _collector(self, record, fields):
        def collect(_location, time, _position, _user, attributes, *values):
            count = _otf2.AttributeList_GetNumberOfElements(attributes)
            named = dict(zip(fields, values))
            if record == "Metric":  # its values lie in memory that the next record reuses
                named["metricValues"] = [value.unsigned_int for value in named["metricValues"]]
            self._batch.append((record, time, named, [
                # The binding's default arguments are one set of buffers for all calls.
                _otf2.AttributeList_GetAttributeByIndex(attributes, i, _otf2.AttributeRef(),
                                                        _otf2.Type(), _otf2.AttributeValue())
                for i in range(count)]))
        return collect

    def close(self):
        _otf2.Reader_Close(self._reader)


class Trace:
    """`events` lists each location's records in their order, location after location."""

    def __init__(self, anchor):
        reader = _Reader(str(anchor))
        self.definitions = Definitions(reader.definitions, Faults(set()))
        self.tables = self.definitions.tables
        self.ticks_per_second = self.definitions.clock.timerResolution
        self._paths = {UNDEFINED_32: ()}
        self.comms = {ref: self._comm(item) for ref, item in self.tables["Comm"].items()}
        self.events = [event for location in self.tables["Location"].values()
                       for event in self._read(reader, location)]
        reader.close()

    def select(self, *records, **wanted):
        """Events of these records (default: any) with these values: select("MpiSend", msgTag=1)."""
        return [event for event in self.events if (not records or event.record in records)
                and all(getattr(event, name, None) == value for name, value in wanted.items())]

    def calls(self, **wanted):
        """How often each region is entered."""
        return Counter(event.region for event in self.select("Enter", **wanted))

    def names(self, kind):
        """The names of one kind of definition, by id: names("Location")."""
        return {ref: self.definitions.name(kind, ref) for ref in self.tables[kind]}

    def path_of(self, context):
        """The names on a calling context's path, outermost first."""
        if context not in self._paths:
            item = self.tables["CallingContext"][context]
            self._paths[context] = (*self.path_of(item.parent),
                                    self.definitions.name("Region", item.region))
        return self._paths[context]

    def _read(self, reader, location):
        stack = []
        for record, time, fields, attributes in reader.events(location.id):
            raw = {"context": fields["callingContext"]} if "callingContext" in fields else {}
            fields = raw | {name: self._resolve(name, value) for name, value in fields.items()}
            record = record.removeprefix("CallingContext")
            region = fields.get("region", fields.get("callingContext", (stack or [None])[-1]))
            if record == "Enter":
                stack.append(region)
            elif record == "Leave" and stack:
                stack.pop()
            yield Event(record, time, location.locationGroup, location.id, region, fields,
                        dict(self._attribute(*attribute) for attribute in attributes))

    def _resolve(self, field, value):
        defs, kind = self.definitions, KIND_OF_FIELD.get(field)
        if field == "root":
            return ROOTS.get(root := getattr(value, "value", value), root)
        if isinstance(value, list):
            return [self._resolve(field, item) for item in value]
        if kind in NAMED_KINDS:
            return defs.name(kind, value)
        match kind:
            case "String":
                return defs.field("String", value, "string", None)
            case "CallingContext":
                return defs.name("Region", defs.field(kind, value, "region", -1))
            case "Comm":
                return self.comms.get(value)
            case "Group":
                return tuple(defs.ranks.get(value, {}).values())
            case "RmaWin":
                return Window(value, self._name(kind, value),
                              self.comms[self.tables[kind][value].comm])
            case "IoHandle":
                return self._handle(self.tables[kind][value])
        if hasattr(value, "value"):  # flags stay numbers; other constants become their names
            return value.value if field.endswith(("Flags", "Level")) else label(value)
        return value

    def _attribute(self, ref, value_type, value):
        kind = label(_otf2.Type(value_type.value))
        if kind == "STRING":
            value = self._resolve("string", value.uint32)
        else:
            member = {"FLOAT": "float32", "DOUBLE": "float64", "LOCATION": "uint64"}
            value = getattr(value, member.get(kind, kind.lower()), value.uint32)
        return self.definitions.name("Attribute", ref), value

    def _name(self, kind, ref):
        return self._resolve("string", self.tables[kind][ref].name) or ""

    def _comm(self, item):
        parent = item.commonCommunicator if item.record == "InterComm" else item.parent
        groups = tuple(tuple(side.values()) for side in self.definitions.sides(item.id))
        return Comm(item.id, self._name("Comm", item.id), groups, _optional(parent))

    def _handle(self, item):
        has_file = item.file != UNDEFINED_32
        path = self._name("IoFile", item.file) if has_file else self._name("IoHandle", item.id)
        paradigm = self.tables["IoParadigm"][item.ioParadigm].identification
        return Handle(item.id, path, self._resolve("string", paradigm), self.comms.get(item.comm),
                      _optional(item.parent))


def _optional(ref):
    return None if ref == UNDEFINED_32 else ref
