-- What a person made of a version of a skill or a command. The last approved one goes to their machines.
create table file_states (
    id integer primary key references file_versions on delete cascade,
    -- kept: it stays on the machines that have it; undone: they get the approved one back
    state text not null check (state in ('waiting', 'approved', 'kept', 'undone')),
    left_behind integer not null default 0  -- while it waits: how many files of its skill the machine could not send
) strict;
create index file_states_waiting on file_states (id) where state = 'waiting';
