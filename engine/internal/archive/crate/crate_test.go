package crate

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
)

func newSampleCrate() *Crate {
	return &Crate{
		Name: "pbc", Phenoloom: "v1.0.0", Date: time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC), OmittedPaths: []string{"data/visits.csv"},
		Files: []File{
			NewFile("my study#1.yaml", Study, []byte("version: 1")), NewFile("my study#1.lock", Lock, []byte("{}")),
			NewFile("prepare.yaml", Pipeline, nil), NewFile("data/codes.csv", Data, []byte("code")), NewFile("published/report.html", Result, nil),
		},
	}
}

func encodeCrate(t *testing.T, c *Crate) []byte {
	t.Helper()
	var b bytes.Buffer
	if err := c.Write(&b); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

// A node is an entity decoded without this package's types.
type node map[string]any

// listValues returns the strings or ids of property.
func (n node) listValues(property string) (texts []string) {
	list, isList := n[property].([]any)
	if !isList {
		list = []any{n[property]}
	}
	for _, item := range list {
		if reference, ok := item.(map[string]any); ok {
			item = reference["@id"]
		}
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// TestProfileRequirements checks the properties that RO-Crate 1.1 and the three profiles require.
func TestProfileRequirements(t *testing.T) {
	content := encodeCrate(t, newSampleCrate())
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	var metadata struct {
		Graph []node `json:"@graph"`
	}
	text, _ := fs.ReadFile(archive, "ro-crate-metadata.json")
	if err := json.Unmarshal(text, &metadata); err != nil {
		t.Fatal(err)
	}
	graph := map[string]node{}
	for _, n := range metadata.Graph {
		graph[n.listValues("@id")[0]] = n
	}
	requireProperty := func(id, property string, expected ...string) []string {
		t.Helper()
		actual := graph[id].listValues(property)
		if len(actual) == 0 || slices.ContainsFunc(expected, func(expected string) bool { return !slices.Contains(actual, expected) }) {
			t.Fatalf("%s has %s %q, expected %q", id, property, actual, expected)
		}
		return actual
	}
	requireProperty("ro-crate-metadata.json", "about", "./")
	requireProperty("ro-crate-metadata.json", "conformsTo", "https://w3id.org/ro/crate/1.1")
	requireProperty("./", "@type", "Dataset")
	requireProperty("./", "name")
	requireProperty("./", "description")
	requireProperty("./", "datePublished", "2024-02-29")
	requireProperty(requireProperty("./", "license")[0], "name")
	for _, profile := range requireProperty("./", "conformsTo", "https://w3id.org/ro/wfrun/workflow/0.5", "https://w3id.org/ro/wfrun/process/0.5") {
		requireProperty(profile, "@type", "CreativeWork")
	}
	study, run := requireProperty("./", "mainEntity", "my%20study%231.yaml")[0], requireProperty("./", "mentions")[0]
	requireProperty(study, "@type", "File", "SoftwareSourceCode", "ComputationalWorkflow")
	requireProperty(requireProperty(study, "programmingLanguage")[0], "@type", "ComputerLanguage")
	requireProperty(run, "@type", "CreateAction")
	requireProperty(run, "instrument", study)
	requireProperty(run, "result", "published/report.html")
	requireProperty(run, "object", "data/codes.csv", "#data-1")
	requireProperty("#data-1", "alternateName", "data/visits.csv")

	parts := requireProperty("./", "hasPart")
	if len(parts) != len(archive.File)-1 || len(graph) != len(metadata.Graph) {
		t.Errorf("%d files are described as %q", len(archive.File), parts)
	}
	for _, id := range parts {
		path, _ := url.PathUnescape(id)
		content, err := fs.ReadFile(archive, path)
		if err != nil {
			t.Fatal(err)
		}
		requireProperty(id, "@type", "File")
		requireProperty(id, "sha256", fmt.Sprintf("%x", sha256.Sum256(content)))
	}
}

func TestArchiveIsIndependentOfFileOrder(t *testing.T) {
	reversed := newSampleCrate()
	slices.Reverse(reversed.Files)
	if !bytes.Equal(encodeCrate(t, newSampleCrate()), encodeCrate(t, reversed)) {
		t.Error("the archives differ")
	}
}

func TestInvalidPathsAreRejected(t *testing.T) {
	for _, path := range []string{"../up.csv", "/root.csv", `data\codes.csv`, "Data/Codes.csv", "ro-crate-metadata.json"} {
		c := newSampleCrate()
		c.Files = append(c.Files, NewFile(path, Data, nil))
		if err := c.Write(io.Discard); err == nil || !strings.Contains(err.Error(), "rename") {
			t.Errorf("%s: actual %v", path, err)
		}
	}
}
