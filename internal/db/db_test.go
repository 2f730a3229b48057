package db_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/db/dbtest"
)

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
