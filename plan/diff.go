package plan

import (
	"cmp"
	"slices"
	"strings"

	"kayak/internal/secret"
	"kayak/internal/state"
	"kayak/schema"
)

const notKnown = "(not known)"

type block = state.Block

func address(b *block) string {
	return (&schema.Block{Type: b.Type, Kind: b.Kind, Name: b.Name}).Address()
}

// differ compares two snapshots.
type differ struct {
	old, new *state.Applied
	// movedFrom maps a pipeline's new address to its address in old.
	movedFrom map[string]string
	// connections holds the addresses of those found to be changed.
	connections map[string]bool
}

// diff returns the changed connections, then the changed pipelines.
func diff(before, after *state.Applied, movedFrom map[string]string) []Change {
	d := differ{before, after, movedFrom, map[string]bool{}}
	changes := d.blocks(before.Blocks, after.Blocks)
	// By address, connections come first.
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Address, b.Address) })
	return changes
}

// blocks pairs blocks by address, and returns the pairs that differ.
func (d differ) blocks(before, after []block) (changes []Change) {
	gone := make(map[string]*block, len(before))
	for i := range before {
		gone[address(&before[i])] = &before[i]
	}
	for i := range after {
		now := address(&after[i])
		was := cmp.Or(d.movedFrom[now], now)
		if c, changed := d.block(gone[was], &after[i]); changed {
			changes = append(changes, c)
		}
		delete(gone, was)
	}
	for i := range before {
		if gone[address(&before[i])] != nil {
			c, _ := d.block(&before[i], nil)
			changes = append(changes, c)
		}
	}
	return changes
}

// block compares two states of a block, of which one may be nil.
func (d differ) block(before, after *block) (c Change, changed bool) {
	c = Change{Address: address(cmp.Or(after, before)), old: before, new: after}
	switch {
	case before == nil:
		c.Action, before = Add, &block{}
	case after == nil:
		c.Action, after = Destroy, &block{}
	default:
		c.Action = Update
		if before.Name != after.Name {
			c.MovedFrom = address(before)
		}
	}
	c.Settings = d.settings(before, after)
	c.Blocks = d.blocks(before.Blocks, after.Blocks)
	changed = c.Action != Update || c.MovedFrom != "" || len(c.Settings)+len(c.Blocks) > 0 ||
		slices.ContainsFunc(after.Blocks, func(b block) bool { return d.connections[b.Connection] })
	if changed && after.Type == "connection" {
		d.connections[c.Address] = true
	}
	return c, changed
}

// settings compares the attributes that either side sets.
func (d differ) settings(before, after *block) (changes []SettingChange) {
	if slices.Equal(before.Settings, after.Settings) {
		return nil
	}
	var seen []string
	for _, s := range slices.Concat(after.Settings, before.Settings) {
		if slices.Contains(seen, s.Name) {
			continue
		}
		seen = append(seen, s.Name)
		was, wasSet := setting(d.old, before, s.Name)
		now, isSet := setting(d.new, after, s.Name)
		c := SettingChange{Name: s.Name, Sensitive: was.Sensitive || now.Sensitive}
		switch {
		case !wasSet:
			c.Action, c.New = Add, shown(now, c.Sensitive)
		case !isSet:
			c.Action, c.Old = Destroy, shown(was, c.Sensitive)
		case alike(was, now):
			continue
		default:
			c.Action, c.Old, c.New = Update, shown(was, c.Sensitive), shown(now, c.Sensitive)
		}
		changes = append(changes, c)
	}
	return changes
}

// setting finds an attribute of b, or else its default.
func setting(in *state.Applied, b *block, name string) (state.Setting, bool) {
	all := b.Settings
	if 0 < b.Defaults && b.Defaults <= len(in.Defaults) {
		all = slices.Concat(all, in.Defaults[b.Defaults-1])
	}
	if i := slices.IndexFunc(all, func(s state.Setting) bool { return s.Name == name }); i >= 0 {
		return all[i], true
	}
	return state.Setting{}, false
}

// alike takes a secret that was not read to be unchanged, unless it plainly
// comes from somewhere else.
func alike(a, b state.Setting) bool {
	mayEqual := func(unread, other state.Setting) bool {
		origins := strings.Fields(unread.Origins)
		return unread.Sensitive && unread.Value == "" &&
			(len(origins) == 0 || slices.ContainsFunc(origins, func(o string) bool { return strings.Contains(other.Origins, o) }))
	}
	return a.Value != "" && a.Value == b.Value || a == b || mayEqual(a, b) || mayEqual(b, a)
}

// shown hides both sides of a change if either is sensitive, since a value
// that has just become a secret is often the same value.
func shown(s state.Setting, sensitive bool) string {
	if sensitive {
		return secret.Hidden
	}
	return cmp.Or(s.Value, notKnown)
}
