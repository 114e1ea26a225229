<!-- Delta Lake's jars come from Maven Central alone; by default Spark asks a second repository too. -->
<ivysettings>
  <settings defaultResolver="central"/>
  <resolvers>
    <ibiblio name="central" m2compatible="true"/>
  </resolvers>
</ivysettings>
