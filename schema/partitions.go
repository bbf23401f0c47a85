package schema

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"kayak/internal/column"
	"kayak/internal/rowexpr/hive"
)

// Partitioned reports whether rows go to folders by their values.
func (p *Parts) Partitioned() bool { return len(p.names) > 0 }

// PartitionNames returns the name of each level of folders.
func (p *Parts) PartitionNames() []string { return p.names }

// PartsOf returns nil for an output that writes to one fixed name.
func PartsOf(o Output) *Parts {
	if o, ok := o.(interface{ parts() *Parts }); ok {
		return o.parts()
	}
	return nil
}

func (p *Parts) parts() *Parts { return p }

// check also lays out the partitions under dir.
func (p *Parts) check(d *decoder, dir string, columns []column.Column) {
	const setting = "partition_by"
	if !p.PartitionBy.IsSet() {
		return
	}
	members, fixed := p.PartitionBy.Members()
	if !fixed {
		d.refuse(setting, "Write out an object with one name for each level of folders, such as { level = row.level }.")
	}
	for _, m := range members {
		if t := m.Value.Type(); !t.IsPrimitiveType() && t != cty.DynamicPseudoType {
			d.refuse(setting, "The value of %s must be a string, a number or a bool, and is of the type %s.", m.Key, t.FriendlyName())
		}
		for _, c := range columns {
			if strings.EqualFold(c.Name, m.Key) {
				d.refuse(setting, "%s is also a declared column, and a table cannot have both. Take it out of columns, as readers get it from the folder, or rename one.", m.Key)
			}
		}
		p.names, p.partitioning.Values = append(p.names, m.Key), append(p.partitioning.Values, m.Value)
	}
	var err error
	p.partitioning.Output = d.block.Address()
	if p.partitioning.Layout, err = hive.NewLayout(dir, p.names); err != nil {
		d.refuse(setting, "%s.", sentence(err))
	}
}
