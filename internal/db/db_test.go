package db_test

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/db/dbtest"
)

func TestOnlyOneServerClaimsADatabase(t *testing.T) {
	t.Parallel()
	source := dbtest.Source(t)
	first, err := db.Open(t.Context(), source)
	if err != nil || first.Claim(t.Context()) != nil {
		t.Fatal("the first claim failed", err)
	}
	if err := dbtest.Connect(t, source).Claim(t.Context()); !errors.Is(err, db.ErrInUse) {
		t.Fatalf("a second claim gave %v", err)
	}
	if err := errors.Join(first.Close(), dbtest.Connect(t, source).Claim(t.Context())); err != nil {
		t.Fatalf("a claim after the first server had stopped gave %v", err)
	}
}

func TestMigratingIsRepeatableAndRefusesANewerSchema(t *testing.T) {
	t.Parallel()
	database := dbtest.Open(t)
	if err := database.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := dbtest.Exec(t, database, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)`); err != nil {
		t.Fatal(err)
	}
	if err := database.Migrate(t.Context()); err == nil || !strings.Contains(err.Error(), "newer release") {
		t.Fatalf("got %v", err)
	}
}

func TestAPathMayHoldAnyCharacter(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "数据 #1 50%.db")
	if err := dbtest.Connect(t, path).Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	if files, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*.db")); !slices.Equal(files, []string{path}) {
		t.Fatalf("the folder holds %q", files)
	}
}

func TestABadDatabaseURLDoesNotShowItsPassword(t *testing.T) {
	t.Parallel()
	_, err := db.Open(t.Context(), "postgres://user:hunter2@localhost:notaport/db")
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Fatalf("got %v", err)
	}
}

func TestIDsSortByCreation(t *testing.T) {
	t.Parallel()
	ids := make([]string, 10_000)
	for i := range ids {
		ids[i] = db.NewID("itm")
	}
	if !slices.IsSorted(ids) {
		t.Fatal("they do not")
	}
}
