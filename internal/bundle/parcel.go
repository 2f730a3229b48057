package bundle

import (
	"fmt"
	"strings"

	"github.com/countersign/countersign/internal/assistant/extension"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/fault"
)

// MaxParcelBytes limits a [Parcel] as JSON, in which files grow by a third.
const MaxParcelBytes = 192 << 20

// Parcel is a bundle with all that it refers to, as it is sent to a running server.
// Its paths and variables are only keys here: the server looks for nothing of its own.
type Parcel struct {
	Name    string            `json:"name,omitempty" maxLength:"1000" doc:"What problems call the bundle's file."`
	Bundle  string            `json:"bundle" doc:"The YAML."`
	Files   map[string][]byte `json:"files,omitempty" doc:"By the paths that the bundle writes. A skill or an extension is a zip."`
	Secrets map[string]string `json:"secrets,omitempty" doc:"By env:NAME or file:PATH. Where one is left out, the stored secret stays."`
	Terms
}

// Terms say how a bundle from one installation meets another.
type Terms struct {
	DryRun    bool              `json:"dryRun,omitempty" doc:"Say what would change, and change nothing."`
	Skip      []string          `json:"skip,omitempty" doc:"Top-level keys to leave out, such as members."`
	Local     Local             `json:"local,omitempty" enum:"keep,replace" doc:"What becomes of addresses, members and precautions that differ here. Left out, the bundle is refused."`
	Addresses map[string]string `json:"addresses,omitempty" doc:"In place of the bundle's, by entry, such as connections/crm."`
	Open      bool              `json:"open,omitempty" doc:"Go ahead even if capabilities that only their agents' roles limit become open to everyone."`
}

// Pack reads the bundle at path for sending. The server finds its other problems.
func Pack(path string, terms Terms, options Options) (*Parcel, fault.Problems) {
	packed := &Parcel{Name: path, Files: map[string][]byte{}, Secrets: map[string]string{}, Terms: terms}
	b := &Bundle{file: path, options: options, source: packer{newDisk(path, options), packed}, sent: &terms}
	text, err := ReadText(path, maxBundleBytes)
	b.read(text, err)
	packed.Bundle = string(text)
	return packed, b.Problems
}

func (p *Parcel) open() *Bundle {
	b := &Bundle{file: p.Name, source: p, sent: &p.Terms}
	if b.file == "" {
		b.file = FileName
	}
	b.read(asText(b.file, []byte(p.Bundle), maxBundleBytes))
	return b
}

func (p *Parcel) file(path string, limit int64) ([]byte, error) {
	data, sent := p.Files[path]
	if !sent {
		return nil, fmt.Errorf("%.200s was not sent with the bundle", path)
	}
	return data[:min(int64(len(data)), limit+1)], nil
}

// zipped returns a folder as the one upload that it was sent as.
func (p *Parcel) zipped(path string) (uploads []skill.Upload, problems fault.Problems) {
	data, err := p.file(path, skill.MaxBytes)
	if err != nil {
		problems.Errorf(path, 0, "%v", err)
	}
	return []skill.Upload{{Path: path, Content: data}}, problems
}

func (p *Parcel) skill(path, ofExtension string) (skill.Skill, fault.Problems) {
	uploads, problems := p.zipped(path)
	files, more := skill.UploadedPackage(uploads)
	if problems = append(problems, more...); !problems.OK() {
		return skill.Skill{}, problems[:1]
	}
	return files.Skill(ofExtension)
}

func (p *Parcel) extension(path string) (extension.Extension, fault.Problems) {
	uploads, problems := p.zipped(path)
	if !problems.OK() {
		return extension.Extension{}, problems
	}
	return extension.ReadUploads(uploads)
}

func (p *Parcel) secret(s *secretSource) (string, error) { return p.Secrets[s.reference()], nil }

func (s *secretSource) reference() string {
	if s.File != "" {
		return "file:" + s.File
	}
	return "env:" + s.Env
}

// packer is the disk, and puts whatever is read from it into a parcel.
type packer struct {
	disk disk
	into *Parcel
}

func (p packer) file(path string, limit int64) (data []byte, err error) {
	p.into.Files[path], err = p.disk.file(path, limit)
	return p.into.Files[path], err
}

func (p packer) skill(path, ofExtension string) (skill.Skill, fault.Problems) {
	read, problems := p.disk.skill(path, ofExtension)
	if problems.OK() {
		p.into.Files[path] = read.Zipped()
	}
	return read, problems
}

func (p packer) extension(path string) (extension.Extension, fault.Problems) {
	p.into.Files[path], _ = extension.Zipped(beside(p.disk.bundle, path)) // reading finds the same problems
	return p.disk.extension(path)
}

// secret tells a dry run only that there is one.
func (p packer) secret(s *secretSource) (string, error) {
	value, err := p.disk.secret(s)
	if strings.TrimSpace(value) != "" {
		if p.into.Secrets[s.reference()] = value; p.into.DryRun {
			p.into.Secrets[s.reference()] = standIn
		}
	}
	return value, err
}
