package lockbuilder

import (
	"encoding/binary"
	"maps"
	"slices"
	"strconv"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/internal/artifact"
	"github.com/phenoloom/phenoloom/engine/internal/runrecord"
	"github.com/phenoloom/phenoloom/engine/internal/source"
	"github.com/phenoloom/phenoloom/engine/lock"
)

// minUnguessableBytes is the size below which a file or table, such as a short list of ids, could be found by brute force.
const minUnguessableBytes = 1024

func isLargeSource(s *runrecord.Step) bool {
	var storedBytes int64
	for i := range s.Tasks {
		for _, output := range s.Tasks[i].Outputs {
			for blob := range output.Artifact.Blobs {
				storedBytes += blob.Size
			}
		}
	}
	files := s.ListSources() // empty for a download
	hasLargeFile := slices.ContainsFunc(files, func(f *source.Fingerprint) bool { return f.Size >= minUnguessableBytes })
	return storedBytes >= minUnguessableBytes && (len(files) == 0 || hasLargeFile)
}

// deriveSecrets hashes the source tables as parsed, so that other line endings change only a file's own digest.
func (b *builder) deriveSecrets() {
	for _, s := range b.record.Steps {
		if s.IsSource && isLargeSource(s) {
			b.largeSources = b.largeSources.With(digestResults(s))
		}
	}
	for _, s := range b.record.Steps {
		var secret lock.Secret
		if s.IsSource {
			secret = b.chooseSourceSecret(isLargeSource(s)).With(digestResults(s))
		}
		for _, dependency := range s.Dependencies {
			secret = secret.With(b.secrets[dependency]...)
		}
		b.secrets = append(b.secrets, secret)
	}
}

// chooseSourceSecret returns the secret for the digest of an entire file or table. A large one requires none.
func (b *builder) chooseSourceSecret(isLarge bool) lock.Secret {
	if isLarge {
		return nil
	}
	return b.largeSources
}

// listDistinct returns the sorted, distinct, non-empty results of extract for the tasks of s that have a key.
func listDistinct(s *runrecord.Step, extract func(*runrecord.Task) string) []string {
	distinct := map[string]bool{}
	for i := range s.Tasks {
		if t := &s.Tasks[i]; t.HasKey() {
			distinct[extract(t)] = true
		}
	}
	delete(distinct, "")
	return slices.Sorted(maps.Keys(distinct))
}

// digestSeeds returns the empty digest if no task draws random numbers.
func digestSeeds(s *runrecord.Step) lock.Digest {
	seeds := listDistinct(s, func(t *runrecord.Task) string {
		if t.Seed == nil {
			return ""
		}
		return strconv.FormatUint(*t.Seed, 16)
	})
	if len(seeds) == 0 {
		return ""
	}
	return lock.Secret{}.Digest(digestTexts(seeds))
}

// digestGrid covers the points that are run, which under points, exclude or when are a subset of the axes' product.
func (b *builder) digestGrid(s *runrecord.Step) cache.Digest {
	var points []string
	for i := range s.Tasks {
		if t := &s.Tasks[i]; t.Status != runrecord.Skipped {
			points = append(points, b.baseNames.Replace(t.FormatPoint()))
		}
	}
	return digestTexts(points)
}

// digestOutputs returns a digest for each output of t, the first under mainSecret, and one for its metrics.
func digestOutputs(t *runrecord.Task, mainSecret, secret lock.Secret) map[string]lock.Digest {
	digests := map[string]lock.Digest{}
	for i, f := range t.Step.Outputs() {
		if a := t.Outputs[i].Artifact; a != nil && i == 0 {
			digests[f.Key] = mainSecret.Digest(cache.Sum(appendArtifact(nil, a)))
		} else if a != nil {
			digests[f.Key] = secret.Digest(cache.Sum(appendArtifact(nil, a)))
		}
	}
	if len(t.Metrics) > 0 {
		digests[lock.MetricsDigest] = secret.Digest(cache.Sum(appendMetrics(nil, t.Metrics)))
	}
	return digests
}

// digestResults covers the outputs and metrics of all tasks of s.
func digestResults(s *runrecord.Step) cache.Digest {
	hasher := cache.NewHasher()
	var b []byte
	for i := range s.Tasks {
		t := &s.Tasks[i]
		b = binary.AppendUvarint(b[:0], uint64(len(t.Outputs)))
		for _, output := range t.Outputs {
			b = appendArtifact(b, output.Artifact)
		}
		hasher.Write(appendMetrics(b, t.Metrics))
	}
	return hasher.Digest()
}

// appendArtifact appends a unique encoding of a, which may be nil.
func appendArtifact(b []byte, a *artifact.Artifact) []byte {
	if a == nil {
		return append(b, 0)
	}
	b = binary.AppendUvarint(binary.AppendUvarint(append(b, 1), uint64(a.RowCount)), uint64(len(a.Columns)))
	for _, group := range [][]artifact.Blob{{a.Body, a.Index, a.Subject}, a.Columns} {
		for _, blob := range group {
			b = append(appendText(b, blob.Name), blob.Digest[:]...)
		}
	}
	return b
}

func appendMetrics(b []byte, metrics runrecord.Metrics) []byte {
	b = binary.AppendUvarint(b, uint64(len(metrics)))
	for _, m := range metrics {
		b = append(m.Value.AppendJSON(appendText(b, m.Name)), 0)
	}
	return b
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

func digestTexts(texts []string) cache.Digest {
	var b []byte
	for _, text := range texts {
		b = appendText(b, text)
	}
	return cache.Sum(b)
}
