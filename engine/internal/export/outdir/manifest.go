package outdir

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/phenoloom/phenoloom/cache"
)

const (
	manifestHeader  = "phenoloom results %d\n"
	manifestVersion = 1
	studyLine       = "study %q\n" // names the study of the entries that follow
)

// An entry describes a file as Sync wrote it.
type entry struct {
	study   string // its path from the output directory; empty if unknown
	path    string
	source  cache.Digest
	content cache.Digest
	size    int64
}

// A manifest lists the managed files by path. A path has several entries only while its file is
// being replaced.
type manifest map[string][]entry

func (m manifest) add(e entry) {
	if !slices.Contains(m[e.path], e) {
		m[e.path] = append(m[e.path], e)
	}
}

// encode returns the header and one line "content source size path" per entry.
func (m manifest) encode() []byte {
	text := fmt.Appendf(nil, manifestHeader, manifestVersion)
	study := ""
	for _, name := range slices.Sorted(maps.Keys(m)) {
		for _, e := range m[name] {
			if e.study != study {
				study, text = e.study, fmt.Appendf(text, studyLine, e.study)
			}
			text = fmt.Appendf(text, "%s %s %d %s\n", e.content, e.source, e.size, e.path)
		}
	}
	return text
}

// parseManifest skips invalid lines. That is safe, because their files are then treated as user files.
func parseManifest(text []byte) (manifest, error) {
	m, study := manifest{}, ""
	for line := range strings.Lines(string(text)) {
		var version int
		if e, ok := parseEntry(strings.TrimRight(line, "\r\n")); ok {
			e.study = study
			m.add(e)
		} else if _, err := fmt.Sscanf(line, studyLine, &study); err == nil {
			continue
		} else if _, err := fmt.Sscanf(line, manifestHeader, &version); err == nil && version > manifestVersion {
			return nil, fmt.Errorf("it has format %d, and this Phenoloom reads format %d: upgrade Phenoloom, or choose another directory with --out", version, manifestVersion)
		}
	}
	return m, nil
}

func parseEntry(line string) (entry, bool) {
	fields := strings.SplitN(line, " ", 4)
	if len(fields) != 4 {
		return entry{}, false
	}
	content, contentOK := cache.ParseDigest(fields[0])
	source, sourceOK := cache.ParseDigest(fields[1])
	size, err := strconv.ParseInt(fields[2], 10, 64)
	e := entry{path: fields[3], source: source, content: content, size: size}
	return e, contentOK && sourceOK && err == nil && isValidPath(e.path)
}
