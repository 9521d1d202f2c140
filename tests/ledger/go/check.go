// Checks a published league with Go's own transparency-log packages, and none of ours.
//
// usage: check PUBLIC VERIFIER_KEY RECEIPT... < consistency proofs, as lines of "OLD_SIZE OLD_ROOT HASH..."
package main

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func open(signed []byte) tlog.Tree {
	opened := must(note.Open(signed, note.VerifierList(must(note.NewVerifier(os.Args[2])))))
	lines := strings.Split(opened.Text, "\n")
	return tlog.Tree{N: must(strconv.ParseInt(lines[1], 10, 64)), Hash: must(tlog.ParseHash(lines[2]))}
}

func hashes(words []string) (proof []tlog.Hash) {
	for _, word := range words {
		proof = append(proof, must(tlog.ParseHash(word)))
	}
	return proof
}

type folder string

func (folder) Height() int                     { return 8 }
func (folder) SaveTiles([]tlog.Tile, [][]byte) {}

// C2SP paths are Go's without the height.
func (f folder) ReadTiles(tiles []tlog.Tile) (data [][]byte, _ error) {
	for _, tile := range tiles {
		path := strings.Replace(tile.Path(), "tile/8/", "tile/", 1)
		data = append(data, must(os.ReadFile(filepath.Join(string(f), path))))
	}
	return data, nil
}

func main() {
	tree := open(must(os.ReadFile(filepath.Join(os.Args[1], "checkpoint"))))
	tiles := tlog.TileHashReader(tree, folder(os.Args[1]))
	for _, path := range os.Args[3:] {
		top, signed, _ := strings.Cut(string(must(os.ReadFile(path))), "\n\n")
		lines, then := strings.Split(top, "\n"), open([]byte(signed))
		leaf := tlog.RecordHash(must(base64.StdEncoding.DecodeString(strings.TrimPrefix(lines[1], "extra "))))
		index := must(strconv.ParseInt(strings.TrimPrefix(lines[2], "index "), 10, 64))
		check(tlog.CheckRecord(hashes(lines[3:]), then.N, then.Hash, index, leaf))
		check(tlog.CheckRecord(must(tlog.ProveRecord(tree.N, index, tiles)), tree.N, tree.Hash, index, leaf))
		check(tlog.CheckTree(must(tlog.ProveTree(tree.N, then.N, tiles)), tree.N, tree.Hash, then.N, then.Hash))
	}
	proofs := 0
	for input := bufio.NewScanner(os.Stdin); input.Scan(); proofs++ {
		words := strings.Fields(input.Text())
		size := must(strconv.ParseInt(words[0], 10, 64))
		check(tlog.CheckTree(hashes(words[2:]), tree.N, tree.Hash, size, must(tlog.ParseHash(words[1]))))
	}
	fmt.Println(tree.N, "records,", len(os.Args)-3, "receipts,", proofs, "consistency proofs")
}
