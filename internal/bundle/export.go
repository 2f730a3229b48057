package bundle

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/app"
	"github.com/countersign/countersign/internal/assistant/eval"
	"github.com/countersign/countersign/internal/assistant/knowledge"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
)

const (
	// FileName is that of the bundle in an export.
	FileName = "bundle.yaml"
	// secretPrefix keeps a connection named github from taking the GITHUB_TOKEN of a CI job.
	secretPrefix = "COUNTERSIGN_SECRET_"
)

// state is all of an installation's configuration at one moment. An application
// keeps one in step with its edits, so that a diff shows what they really do.
type state struct {
	catalog  *catalog.Snapshot
	app      func(id string) *app.App
	members  map[string]*identity.Member
	models   map[string]*model.Model
	embedder *model.Embedder
	people
	library   *skill.Snapshot
	documents []knowledge.Document
	cases     []eval.Case
}

func newState() state {
	return state{members: map[string]*identity.Member{}, models: map[string]*model.Model{}, providers: map[string]provider{}}
}

func (to Installation) state(ctx context.Context, q db.Querier) (state, error) {
	s, apps := newState(), map[string]*app.App{}
	s.catalog, s.embedder, s.library, s.app = to.Catalog.Now(), to.Models.Embedder(), to.Skills.Now(), func(id string) *app.App { return apps[id] }
	for _, a := range to.Apps.Apps() {
		apps[a.ID] = a
	}
	for _, m := range to.Members.Members() {
		s.members[m.Login] = m
	}
	for _, m := range to.Models.Models() {
		s.models[m.Code] = m
	}
	err := cmp.Or(s.readStored(ctx, to, q), s.readPeople(ctx, to))
	return s, err
}

// readStored reads what is not held in memory.
func (s *state) readStored(ctx context.Context, to Installation, q db.Querier) (err error) {
	if s.documents, err = to.Knowledge.Editions(ctx, q); err == nil {
		s.cases, err = to.Suites.All(ctx, q)
	}
	return err
}

// exporter writes a state as a document. It is never given a secret's value to write.
type exporter struct {
	document
	// files has those that are at hand. Skills and documents are fetched as they are written.
	files map[string][]byte
	taken map[string]bool
}

func (s state) export() *exporter {
	x := &exporter{Version: formatVersion, Settings: settingsOf(s.catalog.Settings), files: map[string][]byte{}, taken: map[string]bool{}}
	for _, login := range slices.Sorted(maps.Keys(s.members)) {
		x.Members = append(x.Members, memberOf(login, s.members[login].Profile, s.members[login].Test))
	}
	x.addPeople(s.people)
	for _, code := range slices.Sorted(maps.Keys(s.models)) {
		m := s.models[code]
		x.Models = append(x.Models, modelEntry{Code: code, Spec: m.Spec, APIKey: x.secret(m.HasKey, "model", code, "apiKey")})
	}
	if e := s.embedder; e != nil {
		x.Embeddings = &embeddingsEntry{EmbedderSpec: e.EmbedderSpec, APIKey: x.secret(e.HasKey, "embeddings", "apiKey")}
	}
	x.addCatalog(s)
	for _, d := range s.documents {
		entry := documentEntry{File: x.path("knowledge", d.Name), Roles: d.Roles, digest: d.Digest, id: d.ID}
		if entry.name() != d.Name {
			entry.Name = d.Name
		}
		x.Knowledge = append(x.Knowledge, entry)
	}
	for _, k := range s.library.Skills() {
		x.Skills = append(x.Skills, skillEntry{Path: x.path("skills", k.Code), Extension: k.Extension, Disabled: k.Disabled, skill: *k})
	}
	for _, agent := range s.library.Agents() {
		x.Agents = append(x.Agents, agentEntry{Agent: *agent})
	}
	for _, c := range s.cases {
		x.Cases = append(x.Cases, caseEntry{Spec: c.Spec})
	}
	slices.SortFunc(x.Cases, func(a, b caseEntry) int { return cmp.Compare(a.key(), b.key()) })
	return x
}

// settingsOf writes every setting, also one that is 0 or off. The switch that stops
// all writes is left out: no bundle from elsewhere may end an emergency, or begin one.
func settingsOf(settings catalog.Settings) settingsEntry {
	whole := exact.Encode(settings)
	all, _ := exact.Decode(whole)
	keys := all.(map[string]any)
	delete(keys, "twoPersonEndAskedBy")
	if delete(keys, "writesStopped"); keys["lowered"] == nil {
		keys["lowered"] = []any{}
	}
	return settingsEntry{Settings: settings, written: exact.EncodeLike(keys, whole)}
}

func memberOf(login string, p identity.Profile, test bool) memberEntry {
	entry := memberEntry{Login: login, Name: p.Name, Roles: p.Roles, Manager: p.Manager, Email: p.Email, Disabled: p.Disabled, Test: test, Identities: map[string]identityEntry{}}
	for key, id := range p.Identities {
		entry.Identities[key] = identityEntry{id: id}
	}
	return entry
}

func indented(valid []byte) []byte {
	var text bytes.Buffer
	if json.Indent(&text, bytes.TrimSpace(valid), "", "  ") != nil {
		return valid
	}
	return append(text.Bytes(), '\n')
}

var (
	unsafeInPath = regexp.MustCompile(`[/\\:*?"<>|]|^\.|[. ]$`)
	// secretHeader finds the keys that people put into fixed headers, though those are not meant for them.
	secretHeader = regexp.MustCompile(`(?i)key|token|secret|sign|passw|auth|cookie`)
	// secretQuery finds those in an address. Baidu's services call theirs ak.
	secretQuery = regexp.MustCompile(secretHeader.String() + `|\bak=`)
	wordStart   = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	notInName   = regexp.MustCompile(`[^A-Za-z0-9]+`)
)

// unique numbers a name that differs from an earlier one only in what had to be replaced, or in case.
func (x *exporter) unique(name, ending string) string {
	free := name + ending
	for n := 2; x.taken[strings.ToLower(free)]; n++ {
		free = fmt.Sprint(name, "_", n, ending)
	}
	x.taken[strings.ToLower(free)] = true
	return free
}

func (x *exporter) path(folder, name string) string {
	name = unsafeInPath.ReplaceAllString(name, "_")
	return x.unique(folder+"/"+strings.TrimSuffix(name, path.Ext(name)), path.Ext(name))
}

// file returns the path that content is written at, or nothing if there is none.
func (x *exporter) file(folder, name string, content []byte) (path string) {
	if len(content) > 0 {
		path = x.path(folder, name)
		x.files[path] = content
	}
	return path
}

func (x *exporter) secret(stored bool, words ...string) *secretSource {
	if !stored {
		return nil
	}
	name := notInName.ReplaceAllString(wordStart.ReplaceAllString(strings.Join(words, "_"), "${1}_$2"), "_")
	return &secretSource{Env: x.unique(secretPrefix+strings.ToUpper(name), "")}
}

// Export writes all configuration as a zip: [FileName], and the files that it names.
// The same configuration gives the same bytes.
func (to Installation) Export(ctx context.Context, w io.Writer) error {
	var s state
	err := to.DB.Snapshot(ctx, func(q db.Querier) (err error) {
		s, err = to.state(ctx, q)
		return err
	})
	if err != nil {
		return err
	}
	x, archive := s.export(), zip.NewWriter(w)
	x.files[FileName] = []byte(toYAML(x.document))
	for _, c := range x.Connections {
		if c.Operations != "" {
			x.files[c.Operations] = indented(exact.Encode(c.operations))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(x.files)) {
		err = cmp.Or(err, skill.ZipFile(archive, name, x.files[name], false))
	}
	for _, entry := range x.Skills {
		err = cmp.Or(err, to.Skills.ZipInto(ctx, archive, entry.Path, &entry.skill))
	}
	for _, entry := range x.Knowledge {
		var data []byte
		if err == nil {
			data, err = to.Knowledge.File(ctx, entry.id)
		}
		err = cmp.Or(err, skill.ZipFile(archive, entry.File, data, false))
	}
	if err != nil {
		return err // without its directory, nobody takes a part of the zip for the whole
	}
	return archive.Close()
}
