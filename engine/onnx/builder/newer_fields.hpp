// Reads the ONNX fields that are newer than the schema which Debian ships.
#pragma once

#include <string>
#include <vector>

#include <google/protobuf/message.h>
#include <google/protobuf/unknown_field_set.h>

namespace convscope::onnx_import {

/// The strings or messages of a field, parsed from the wire format so that the schema need not know
/// the field.
inline std::vector<std::string> field_of(const google::protobuf::Message& message, int number) {
    google::protobuf::UnknownFieldSet fields;
    fields.ParseFromString(message.SerializeAsString());
    std::vector<std::string> values;
    for (int i = 0; i < fields.field_count(); ++i) {
        const google::protobuf::UnknownField& field = fields.field(i);
        if (field.number() == number &&
            field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED) {
            values.emplace_back(field.length_delimited());
        }
    }
    return values;
}

}  // namespace convscope::onnx_import
