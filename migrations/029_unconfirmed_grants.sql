-- Set while the provider leaves out a person's groups: when what those groups last gave is taken back.
alter table identities add column grants_until text;
