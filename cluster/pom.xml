<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.moegating</groupId>
    <artifactId>moe-gating-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>moe-gating-cluster</artifactId>
  <description>Placement, fabrics and schedules: what routing costs on many devices</description>

  <dependencies>
    <dependency>
      <groupId>io.moegating</groupId>
      <artifactId>moe-gating-formats</artifactId>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
    </dependency>
    <dependency>
      <!-- For the exact solver of schedules alone. -->
      <groupId>com.google.ortools</groupId>
      <artifactId>ortools-java</artifactId>
      <version>${ortools.version}</version>
      <optional>true</optional>
      <exclusions>
        <exclusion>
          <!-- It would bring the native jars of all five platforms. -->
          <groupId>com.google.ortools</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>com.google.ortools</groupId>
      <artifactId>ortools-${ortools.os}-${ortools.arch}</artifactId>
      <version>${ortools.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <properties>
    <ortools.version>9.15.6755</ortools.version>
    <ortools.os>linux</ortools.os>
    <ortools.arch>x86-64</ortools.arch>
  </properties>

  <profiles>
    <profile>
      <id>ortools-mac</id>
      <activation><os><family>mac</family></os></activation>
      <properties><ortools.os>darwin</ortools.os></properties>
    </profile>
    <profile>
      <id>ortools-arm64</id>
      <activation><os><arch>aarch64</arch></os></activation>
      <properties><ortools.arch>aarch64</ortools.arch></properties>
    </profile>
  </profiles>
</project>
