from hashlib import sha256

import pytest

from ledger import merkle

LEAVES = [merkle.leaf_hash(b"%d" % number) for number in range(70_000)]


@pytest.fixture(scope="module")
def tree():
    tree = merkle.Tree()
    for leaf in LEAVES:
        tree.add(leaf)
    return tree


def plain_root(leaves):
    """RFC 6962 section 2.1, as written."""
    if len(leaves) == 1:
        return leaves[0]
    k = 1
    while k * 2 < len(leaves):
        k *= 2
    return sha256(b"\x01" + plain_root(leaves[:k]) + plain_root(leaves[k:])).digest()


def spoiled(proof):
    yield [*proof, bytes(32)]
    for at in range(len(proof)):
        yield [*proof[:at], bytes(32), *proof[at + 1 :]]
        yield [*proof[:at], *proof[at + 1 :]]


@pytest.mark.parametrize("size", [1, 2, 3, 7, 255, 256, 257, 513, 65_535, 65_536, 70_000])
def test_the_root_is_that_of_the_rfc(tree, size):
    assert merkle.root(tree.hashes, size) == plain_root(LEAVES[:size])


def test_every_leaf_is_proved_at_every_size_and_by_no_other_proof(tree):
    for size in range(1, 35):
        root = plain_root(LEAVES[:size])
        for index in range(size):
            proof = merkle.prove_inclusion(tree.hashes, index, size)
            assert merkle.check_inclusion(proof, index, LEAVES[index], size, root)
            assert not merkle.check_inclusion(proof, index, LEAVES[index + 1], size, root)
            assert not merkle.check_inclusion(proof, index + 1, LEAVES[index], size, root)
            assert not any(
                merkle.check_inclusion(bad, index, LEAVES[index], size, root) for bad in spoiled(proof)
            )


def test_every_prefix_is_proved_at_every_size_and_by_no_other_proof(tree):
    roots = {size: plain_root(LEAVES[:size]) for size in range(1, 35)}
    for size, root in roots.items():
        for old in range(1, size + 1):
            proof = merkle.prove_consistency(tree.hashes, old, size)
            assert merkle.check_consistency(proof, old, roots[old], size, root)
            assert not merkle.check_consistency(proof, old, bytes(32), size, root)
            assert not merkle.check_consistency(proof, old, roots[old], size, bytes(32))
            assert not any(
                merkle.check_consistency(bad, old, roots[old], size, root) for bad in spoiled(proof)
            )


def test_a_smaller_tree_never_extends_a_larger():
    assert not merkle.check_consistency([], 2, plain_root(LEAVES[:2]), 1, LEAVES[0])
