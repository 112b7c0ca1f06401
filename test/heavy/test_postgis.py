"""PostGIS queries pass with no rule of their own."""

import pytest

from verdicts import refusal, value


@pytest.fixture(scope="module")
def gis(start_module_cluster):
    cluster = start_module_cluster()
    cluster.psql("""
        CREATE EXTENSION postgis;
        CREATE EXTENSION guard;
        CREATE ROLE llm_agent LOGIN;
        CREATE TABLE places (name text, point geometry(Point, 4326));
        INSERT INTO places VALUES ('Salvador', 'POINT(-38.5 -13)'), ('Manaus', 'POINT(-60 -3.1)');
        CREATE INDEX ON places USING gist (point);
        SELECT guard.allow('llm_agent', 'public.places');
    """)
    return cluster


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT ST_AsText(ST_Transform(point, 3857)) FROM places ORDER BY name",
        "SELECT ST_AsText(ST_Transform(ST_SetSRID(ST_MakePoint(-38.5, -13), 4326), 31984))",
        "SELECT ST_AsText(ST_Transform(point, '+proj=merc +datum=WGS84')) FROM places ORDER BY name",
        "SELECT ST_AsText(ST_Transform(point, '+proj=longlat +datum=WGS84', 3857)) FROM places ORDER BY name",
        "SELECT name FROM places WHERE ST_DWithin(point::geography, 'POINT(-38.4 -13)'::geography, 50000)",
        "SELECT name FROM places WHERE ST_Intersects(point, ST_MakeEnvelope(-61, -4, -59, -3, 4326))",
        "SELECT name FROM places ORDER BY point <-> 'SRID=4326;POINT(-60 -3)' LIMIT 1",
        "SELECT ST_Area(ST_Buffer(point::geography, 100)) FROM places ORDER BY name",
        "SELECT ST_DistanceSphere(point, 'SRID=4326;POINT(0 0)') FROM places ORDER BY name",
        "SELECT ST_AsGeoJSON(ST_Transform(point, 3857)), ST_AsGML(point), ST_AsKML(point) FROM places ORDER BY name",
        "SELECT ST_AsGeoJSON(places.*) FROM places ORDER BY name",
        "SELECT ST_Extent(point)::text, ST_AsText(ST_Centroid(ST_Union(point))) FROM places",
        "SELECT ST_AsText(ST_GeomFromGeoJSON(ST_AsGeoJSON(point))) FROM places ORDER BY name",
        "SELECT Find_SRID('public', 'places', 'point')",
    ],
)
def test_the_agent_gets_what_the_owner_gets(gis, sql):
    # A new connection has no projection cached, so it must read spatial_ref_sys.
    expected = gis.psql(sql)
    assert expected
    assert gis.psql(sql, user="llm_agent") == expected


def test_reading_spatial_ref_sys_by_name_needs_a_rule(gis):
    sql = "SELECT auth_name FROM spatial_ref_sys WHERE srid = 4326"
    assert refusal(gis.connect("llm_agent"), sql).rules == {"relation_not_allowed"}


def test_functions_that_change_tables_are_refused(gis):
    agent = gis.connect("llm_agent")
    assert refusal(agent, "SELECT DropGeometryTable('places')").rules == {"function_not_allowed"}
    assert value(agent, "SELECT count(*) FROM places") == 2
