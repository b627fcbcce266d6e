#include <sstream>

#include <fmt/format.h>
#include <pugixml.hpp>
#include <resolv.h>

#include "engine/figures/formats.hpp"
#include "engine/figures/typeface.hpp"
#include "engine/image/codecs/codec.hpp"

namespace convscope {
namespace {

std::string base64_of(std::string_view bytes) {
    std::string text(bytes.size() / 3 * 4 + 5, '\0');
    text.resize(b64_ntop(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
                         text.data(), text.size()));
    return text;
}

class SvgElement {
public:
    SvgElement(pugi::xml_node parent, const char* name) : node_(parent.append_child(name)) {}

    pugi::xml_node node() const { return node_; }
    SvgElement& set(const std::string& name, const std::string& value) {
        node_.append_attribute(name.c_str()) = value.c_str();
        return *this;
    }
    SvgElement& set(const std::string& name, float value) {
        return set(name, fmt::format("{:.6g}", value));
    }
    SvgElement& place(const Rect& rect) {
        return set("x", rect.left)
            .set("y", rect.top)
            .set("width", rect.width)
            .set("height", rect.height);
    }
    SvgElement& paint(const std::string& part, const page::Ink& ink) {
        set(part, fmt::format("#{:02x}{:02x}{:02x}", ink[0], ink[1], ink[2]));
        return ink[3] == 255 ? *this : set(part + "-opacity", ink[3] / 255.0F);
    }
    SvgElement& stroke(const page::Ink& ink, float width) {
        return set("fill", "none").paint("stroke", ink).set("stroke-width", width);
    }

private:
    pugi::xml_node node_;
};

void add_element(pugi::xml_node parent, const page::Rectangle& shape) {
    SvgElement element(parent, "rect");
    element.place(shape.rect);
    if (shape.rounding > 0) element.set("rx", shape.rounding);
    shape.stroke > 0 ? element.stroke(shape.ink, shape.stroke) : element.paint("fill", shape.ink);
}

void add_element(pugi::xml_node parent, const page::Line& line) {
    std::string path;
    for (const Point& point : line.points) {
        if (path.empty()) {
            path = fmt::format("M{:.6g} {:.6g}{}", point.x, point.y, line.is_curve ? 'C' : 'L');
        } else {
            path += fmt::format(" {:.6g} {:.6g}", point.x, point.y);
        }
    }
    SvgElement(parent, "path").set("d", path).stroke(line.ink, line.width);
}

void add_element(pugi::xml_node parent, const page::Text& text) {
    SvgElement element(parent, "text");
    element.set("x", text.anchor.x).set("y", text.anchor.y + baseline_below_middle(text.size));
    element.set("font-size", em_of(text.size)).paint("fill", text.ink);
    if (text.is_bold) element.set("font-weight", "600");
    if (text.align > 0) element.set("text-anchor", text.align < 1 ? "middle" : "end");
    element.node().text() = text.words.c_str();
}

void add_element(pugi::xml_node parent, const page::Raster& raster) {
    SvgElement element(parent, "image");
    element.place(raster.rect).set("preserveAspectRatio", "none");
    // Browsers know the second, and librsvg and Inkscape the first.
    if (raster.is_sharp)
        element.set("image-rendering", "optimizeSpeed").set("style", "image-rendering:pixelated");
    element.set("xlink:href", "data:image/png;base64," + base64_of(encode_png(raster.image)));
}

}  // namespace

std::string svg_of(const Page& page) {
    pugi::xml_document document;
    const auto [width, height] = page.size;
    SvgElement root(document, "svg");
    root.set("xmlns", "http://www.w3.org/2000/svg")
        .set("xmlns:xlink", "http://www.w3.org/1999/xlink");
    root.set("width", 1.0F * width)
        .set("height", 1.0F * height)
        .set("viewBox", fmt::format("0 0 {} {}", width, height));
    root.set("font-family", "Inter, Helvetica, Arial, sans-serif").set("stroke-linejoin", "round");
    root.node().append_child("title").text() = page.title.c_str();
    if (!page.is_clear)
        add_element(root.node(),
                    page::Rectangle{{0, 0, 1.0F * width, 1.0F * height}, {255, 255, 255, 255}});
    std::optional<Rect> clip;
    pugi::xml_node group = root.node();
    int clips = 0;
    for (const page::Mark& mark : page.marks) {
        if (!mark.clip) group = root.node();
        if (mark.clip && mark.clip != clip) {
            const std::string id = fmt::format("clip{}", ++clips);
            SvgElement(SvgElement(root.node(), "clipPath").set("id", id).node(), "rect")
                .place(*mark.clip);
            group = SvgElement(root.node(), "g").set("clip-path", "url(#" + id + ")").node();
        }
        clip = mark.clip;
        std::visit([&](const auto& shape) { add_element(group, shape); }, mark.shape);
    }
    std::ostringstream bytes;
    document.save(bytes, "");
    return std::move(bytes).str();
}

}  // namespace convscope
