"""A bad file gets exit 1 and its cause, and changes nothing on disk."""

import onnx
import pytest

from harness import parse, random, refusal, run_aotc, try_compile


def good_model():
    return parse(
        "(float[2,8] x) => (float[2,8] y) { m = MatMul(x, w)  y = Relu(m) }", w=random(8, 8)
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "git lfs pull"),
        (b"<!DOCTYPE html><html>", "HTML"),
        (b"PK\3\4 archive/data.pkl", "PyTorch checkpoint"),
        (b"\x1c\0\0\0TFL3", "TensorFlow Lite"),
        (b"just some words", "not an ONNX model"),
    ],
)
def test_the_wrong_file_is_named_for_what_it_is(content, cause):
    message = refusal(content)
    assert "model.onnx" in message and cause in message


def test_a_truncated_model_is_refused_at_any_length():
    content = good_model().SerializeToString()
    for length in [*range(1, len(content), 13), len(content) - 1]:
        assert "truncated" in refusal(content[:length])


def test_a_damaged_model_never_crashes():
    content = good_model().SerializeToString()
    for place, byte in random(150, 2, dtype="int64", low=0, high=1 << 20):
        damaged = bytearray(content)
        damaged[place % 90 if place % 2 else -(place % 60) - 1] = byte % 256
        assert try_compile(bytes(damaged)).status in (0, 1)


def test_a_missing_file_and_a_folder(tmp_path):
    assert "No such file" in refusal(tmp_path / "absent.onnx")
    assert "a folder" in refusal(tmp_path)


def test_deep_nesting_is_refused():
    def field(number, content):
        length, size = b"", len(content)
        while size > 127:
            length, size = length + bytes([size & 127 | 128]), size >> 7
        return bytes([number << 3 | 2]) + length + bytes([size]) + content

    graph = b""
    for _ in range(3000):
        graph = field(1, field(5, field(6, graph)))
    assert "nest more than" in refusal(field(7, graph))


def test_all_unsupported_operators_are_listed_at_once():
    message = refusal(parse("(float[2] x) => (float[2] y) { a = Foo(x)  b = Bar(a)  y = Foo(b) }"))
    assert "2 unsupported operators" in message
    assert "Foo (2 nodes, first 'a')" in message and "Bar (at 'b')" in message


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("[mul] y = MatMul(x, x)", "node 'mul' (MatMul): cannot multiply [2,3] by [2,3]"),
        ("y = Add(x, nowhere)", "'nowhere' is read, but no node"),
        ("a = Add(x, y)  y = Relu(a)", "cycle"),
        ("y = Relu(x)  y = Neg(x)", "defined twice"),
        ("y = Relu<slope=0.1>(x)", "the attribute 'slope'"),
        ("y = Softmax<axis=2>(x)", "axis 2 is out of range"),
        ("y = Softmax<axis=0.5>(x)", "'axis' is not of the type"),
        ("y = Add(x)", "lacks input 1"),
        ("y = Neg(x, x)", "takes at most 1"),
        ("i = Cast<to=6>(x)  y = Add(x, i)", "float32 and int32"),
        ("y = Cast<to=8>(x)", "strings"),
    ],
)
def test_a_bad_graph(body, cause):
    assert cause in refusal(parse(f"(float[2,3] x) => (float[2,3] y) {{ {body} }}"))


def test_an_opset_from_the_future():
    model = good_model()
    model.opset_import[0].version = 99
    assert "opset 99 is newer" in refusal(model)


def test_data_that_does_not_fill_its_shape():
    model = good_model()
    model.graph.initializer[0].raw_data = bytes(255)
    assert "'w': it has 255 bytes of data, but float32[8,8] needs 256" in refusal(model)
    model.graph.initializer[0].dims[:] = [1 << 40, 1 << 40]
    assert "over the limit" in refusal(model)


def save_with_side_file(folder, location):
    model = good_model()
    (weights,) = model.graph.initializer
    data = weights.raw_data
    onnx.external_data_helper.set_external_data(weights, location)
    weights.ClearField("raw_data")
    folder.mkdir()
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx", data


def test_external_data_must_be_whole_and_in_the_models_folder(tmp_path):
    model, data = save_with_side_file(tmp_path / "a", "w.bin")
    assert "w.bin', which is missing" in refusal(model)
    (tmp_path / "a" / "w.bin").write_bytes(data[:-1])
    assert "past the end of 'w.bin'" in refusal(model)

    (tmp_path / "outside.bin").write_bytes(data)
    for i, location in enumerate(["../outside.bin", str(tmp_path / "outside.bin"), "link.bin"]):
        model, _ = save_with_side_file(tmp_path / f"b{i}", location)
        (model.parent / "link.bin").symlink_to(tmp_path / "outside.bin")
        assert "outside the model's folder" in refusal(model)


def test_a_model_in_a_cache_of_links(tmp_path):
    model, data = save_with_side_file(tmp_path / "blobs", "w.bin")
    (tmp_path / "blobs" / "0123").write_bytes(data)
    (tmp_path / "snapshot").mkdir()
    (tmp_path / "snapshot" / "net.onnx").symlink_to(model)
    (tmp_path / "snapshot" / "w.bin").symlink_to("../blobs/0123")
    try_compile(tmp_path / "snapshot" / "net.onnx").assert_compiled()


@pytest.mark.parametrize(
    "arguments",
    [
        ["bad.onnx"],
        ["good.onnx", "--manifest", "no/such/folder.json"],
        ["good.onnx", "--manifest", "good.onnx"],
        ["good.onnx", "--manifest", "m.h"],
        ["good.onnx", "--manifest", "/dev/full"],
    ],
)
def test_a_failure_leaves_every_file_as_it_was(arguments, tmp_path):
    files = {
        "good.onnx": good_model().SerializeToString(),
        "bad.onnx": b"?",
        "m.c": b"c",
        "m.h": b"h",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    assert run_aotc(*arguments, "-o", "m.c", cwd=tmp_path).returncode == 1
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files
